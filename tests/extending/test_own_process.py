"""The author's own `python` and `pytest`, which only the .pth file tells of Tradewind."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
    import os, sys
    from datetime import datetime
    from airflow import DAG
    from airflow.macros.greeter import greet
    from airflow.models import Variable
    from airflow.operators.bash import BashOperator
    from airflow.decorators import task
    from probe import note

    NAME = Variable.get("name")

    with DAG("d", start_date=datetime(2024, 1, 1), schedule="@daily") as dag:
        @task
        def speak(text, n=3):
            note(text)
            assert os.environ.get("VERDICT") != "bad", "as asked"
        speak(BashOperator(task_id="say", bash_command="echo {{ ds }} " + greet(NAME)).output)

    if __name__ == "__main__":
        if sys.argv[1:]:
            dag.cli()
        note(dag.test(execution_date=datetime(2024, 3, 5)).state)
"""
PLUGIN = """
    from airflow.plugins_manager import AirflowPlugin
    def greet(name): return "hello " + name
    class Greeter(AirflowPlugin):
        name, macros = "greeter", [greet]
"""


@pytest.fixture
def python(home):
    def run(*arguments, status=0, **options):
        command = [sys.executable, *map(str, arguments)]
        options = {"env": home.env, "cwd": home.path, "capture_output": True, **options}
        done = subprocess.run(command, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def script(home, put):
    put("plugins/greeter.py", PLUGIN)
    home.call("variables", "set", "name", "you")
    return put("dags/script.py", SCRIPT)


def test_other_programs_import_nothing_of_ours(python):
    code = "import sys; print([name for name in sys.modules if 'tradewind' in name])"
    assert python("-c", code).stdout == "[]\n"


def test_a_real_airflow_wins_but_a_bare_folder_does_not(home, put, python):
    code = "import airflow; print(airflow.__version__)"
    (home.path / "airflow/providers").mkdir(parents=True)
    assert python("-c", code).stdout == "3.3.2\n"

    put("airflow/__init__.py", "__version__ = 'real'")
    assert python("-c", code).stdout == "real\n"
    assert not (home.path / "tradewind.db").exists()


def test_a_dag_file_tests_itself_and_takes_commands(home, python, script):
    python(script)
    assert home.story() == ["2024-03-05 hello you", "success"]

    assert python(script, "tasks", "list").stdout == "say\nspeak\n"
    assert "dags test" in python(script, "nonsense", status=2).stderr


def test_the_debugger_opens_where_a_task_failed(home, python, script):
    home.env["VERDICT"] = "bad"
    command = "-m", "tradewind", "dags", "test", "d", "--use-pdb"

    shown = python(*command, input="p n * 14\ncontinue\n", status=1).stdout

    assert "(Pdb) 42" in shown
    assert "speak failed: AssertionError: as asked" in shown


def test_an_authors_own_tests_pass(home, put, python):
    suite = put("test_suite.py", Path(__file__).with_name("authors_suite.py").read_text())
    assert " passed" in python("-m", "pytest", "-q", "-p", "no:hypothesispytest", suite).stdout

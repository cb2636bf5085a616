import subprocess
import sys

import pytest

HEAD = (
    "from airflow.sdk import DAG, Param\nfrom airflow.operators.empty import EmptyOperator as E\n"
)


def test_dags_are_found_by_name_by_with_and_by_decorator(bench):
    loaded = bench.load("""
        from tradewind import DAG, dag
        named = DAG("named")
        with DAG("opened"): pass
        with DAG("private", auto_register=False): pass
        DAG("dropped")
        @dag
        def decorated(): pass
        decorated()
    """)
    assert sorted(loaded.dags) == ["decorated", "named", "opened"]
    assert {spec.fileloc for spec in loaded.specs} == {str(bench.folder / "pipeline.py")}


@pytest.mark.parametrize(
    "source",
    [
        "\ufefffrom tradewind import DAG\r\nd = DAG('d', 'é')\r\n".encode(),
        "# coding: latin-1\nfrom tradewind import DAG\nd = DAG('d', 'é')".encode("latin-1"),
    ],
)
def test_a_file_is_decoded_as_python_would(bench, source):
    assert bench.spec(source).description == "é"


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("x = (\n", 3, "SyntaxError"),
        ("def f():\n    1 / 0\nf()", 4, "ZeroDivisionError"),
        ("import sys\nsys.exit(0)", 4, "The file exits"),
        ("raise ValueError('\\0\\ud800')", 3, "ValueError: \\x00\\ud800"),
        ("with DAG('d'):\n    E(task_id='a', retrys=1)", 4, "Did you mean 'retries'?"),
        ("with DAG('d'):\n    a = E(task_id='a')\n    a >> E(task_id='b') >> a", 4, "a >> b >> a"),
        ("a = DAG('d')\nb = DAG('d')", 4, "more than once, first at line 3"),
        ("d = DAG('d', schedule='61 * * * *')", 3, "61 * * * *"),
        ("d = DAG('d', schedule='@daily', catchup=True)", 3, "no start_date"),
        ("d = DAG('d', schedule='@daily', params={'n': Param()})", 3, "has no default"),
        ("d = DAG('d', params={'n': Param('x', type='integer')})", 3, "Param 'n' is not valid"),
        ("d = DAG('d', max_active_runs='many')", 3, "many"),
        ("with DAG('d', fail_fast=True):\n    E(task_id='a', trigger_rule='all_done')", 4, "fail_"),
        ("from airflow.models import Pool\nPool.delete_pool()", 4, "`tradewind pools set`"),
        ("from airflow.sdk import TaskGruop", 3, "Did you mean 'TaskGroup'?"),
        ("import airflow.operators.pyton", 3, "Did you mean 'python'?"),
        ("from airflow.providers.apache.acme.hooks import X", 3, "install apache-acme"),
        ("from airflow.operators.subdag import *\nSubDagOperator(task_id='s')", 4, "TaskGroup"),
    ],
)
def test_a_bad_file_gives_a_problem_with_its_line(bench, body, line, message):
    loaded = bench.load(HEAD + body)
    (problem,) = loaded.problems
    assert message in problem.message
    assert (problem.line, loaded.specs) == (line, [])
    assert "src/tradewind" not in problem.traceback


@pytest.mark.parametrize("source", [b"\0", b"x = '\xff'", b"# coding: nonsense\n"])
def test_bytes_that_are_not_python_give_a_problem(bench, source):
    assert len(bench.load(source).problems) == 1


def test_one_bad_dag_spares_the_others_in_its_file(bench):
    loaded = bench.load(HEAD + "good, bad = DAG('good'), DAG('bad', schedule='nonsense')")
    assert [spec.dag_id for spec in loaded.specs] == ["good"]
    assert [problem.dag_id for problem in loaded.problems] == ["bad"]


def test_the_given_source_is_run_and_quoted_whatever_is_on_disk(bench):
    (bench.folder / "pipeline.py").write_text("newer = 'text'\n")
    (problem,) = bench.load("raise ValueError(__file__)").problems
    assert problem.message.endswith("pipeline.py")
    assert "raise ValueError(__file__)" in problem.traceback


def test_a_file_that_fails_leaves_no_dag_open_for_the_next(bench):
    bench.load(HEAD + "DAG('left_open').__enter__()\n1 / 0")
    assert bench.load(HEAD + "assert not E(task_id='t').has_dag()").problems == []


def test_a_file_that_reads_the_parsing_context_must_be_imported_per_attempt(bench):
    source = "from tradewind import *\nd = DAG(get_parsing_context().dag_id or 'all')"
    loaded = bench.load(source, only="one")
    assert (list(loaded.dags), loaded.import_per_attempt) == (
        ["one"],
        "it reads the parsing context",
    )
    assert bench.load("TRADEWIND_IMPORT_PER_ATTEMPT = True").import_per_attempt
    assert bench.load(HEAD).import_per_attempt is None


def test_a_prepared_process_is_safe_and_light_to_fork(bench):
    code = """
import os, sys, threading
before = os.listdir("/dev/fd")
from tradewind import loader
loader.prepare_process()
assert (threading.active_count(), os.listdir("/dev/fd")) == (1, before)
print(*sys.path, *sys.modules)
"""
    found = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {str(bench.folder / "dags"), str(bench.folder / "plugins"), "jinja2"} <= found
    assert not {"asyncio", "croniter", "jsonschema", "sqlalchemy", "yaml"} & found

"""Calls in another interpreter. `bare` has only the standard library; ours has Tradewind too."""

import os
import subprocess
import sys
import venv
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pendulum
import pytest
from support.waiting import is_alive, wait_for

from tradewind import DAG, compat, task
from tradewind.operators import EmptyOperator
from tradewind.operators.interpreters.operators import ExternalPythonOperator
from tradewind.sdk import values

LIMIT = 5


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("bare"), symlinks=True)
    return str(folder / "bin" / "python")


def calling(function, python, **options):
    with DAG("d", params={"tier": "gold"}) as dag:
        ExternalPythonOperator(task_id="t", python=python, python_callable=function, **options)
    return dag


def test_the_function_runs_there_with_its_arguments_and_prints_to_the_log(bench, bare, capfd):
    def where(a, b, ds, templates_dict):
        import sys

        print("hello from the guest")
        return [sys.executable, a, b, ds, templates_dict, virtualenv_string_args]  # noqa: F821

    dag = calling(
        where,
        "{{ var.value.python }}",
        op_args=["{{ run_id }}"],
        op_kwargs={"b": {1, 2}},
        templates_dict={"tier": "{{ params.tier }}"},
        string_args=["one\ntwo", 3],
    )
    bench.variables["python"] = bare.encode()
    expected = [bare, "run", {1, 2}, "2024-03-05", {"tier": "gold"}, ["one", "two", "3"]]
    assert bench.value(dag, "t") == expected
    assert "hello from the guest" in capfd.readouterr().out


def test_the_context_works_without_tradewind_there(bench, bare):
    def use(**context):
        from concurrent.futures import ThreadPoolExecutor

        ti = context["ti"]
        with ThreadPoolExecutor(4) as pool:
            pulled = set(pool.map(lambda _: ti.xcom_pull("earlier"), range(20)))
        ti.xcom_push(key="side", value=context["dag_run"].run_type)
        try:
            context["var"]["value"].absent  # noqa: B018
        except Exception as error:
            missing = str(error)
        yesterday = context["macros"].ds_add(context["ds"], -1)
        return [pulled, yesterday, context["params"], context["prev_end_date_success"], missing]

    bench.push("earlier", 7)
    *seen, missing = bench.value(calling(use, bare), "t")
    assert seen == [{7}, "2024-03-04", {"tier": "gold"}, None]
    assert "absent" in missing
    assert values.decode(bench.xcoms["t", -1, "side"]) == "scheduled"


def test_airflow_is_served_where_tradewind_is_installed(bench):
    def use():
        from airflow.models import Variable
        from airflow.operators.python import get_current_context

        Variable.set("seen", get_current_context()["ti"].task_id)
        return Variable.get("bucket")

    bench.variables["bucket"] = b"lake"
    assert bench.value(calling(use, sys.executable), "t") == "lake"
    assert bench.variables["seen"] == b"t"


@pytest.mark.parametrize("has_pendulum", [False, True])
def test_times_keep_their_zones_both_ways(bench, bare, caplog, has_pendulum):
    def later(moment, span, logical_date):
        return [type(moment).__name__, moment + span, str(moment.tzinfo), logical_date]

    noon = pendulum.datetime(2024, 3, 5, 12, tz="Europe/Paris")
    python = sys.executable if has_pendulum else bare
    dag = calling(later, python, op_args=[noon, pendulum.duration(hours=1)], expect_pendulum=True)
    kind, moment, zone, logical_date = bench.value(dag, "t")
    assert kind == ("DateTime" if has_pendulum else "datetime")
    assert (moment, logical_date) == (noon + timedelta(hours=1), datetime(2024, 3, 5, tzinfo=UTC))
    assert "Europe/Paris" in zone
    assert ("has no pendulum" in caplog.text) != has_pendulum


@pytest.mark.parametrize(("inherit", "outer"), [(True, "kept"), (False, None)])
def test_the_environment_is_inherited_or_clean(bench, bare, monkeypatch, inherit, outer):
    def read():
        import os

        return [os.environ.get(name) for name in ("OUTER", "GIVEN", "TRADEWIND_ATTEMPT")]

    monkeypatch.setenv("OUTER", "kept")
    monkeypatch.setenv("TRADEWIND_ATTEMPT", "mark")
    dag = calling(read, bare, env_vars={"GIVEN": 1}, inherit_env=inherit)
    assert bench.value(dag, "t") == [outer, "1", "mark"]


def test_modules_of_the_dag_folder_can_be_imported(bench, bare):
    def use():
        import shared_rates

        return shared_rates.VAT

    (bench.folder / "dags").mkdir()
    (bench.folder / "dags" / "shared_rates.py").write_text("VAT = 21")
    assert bench.value(calling(use, bare), "t") == 21


def test_a_decorated_coroutine_keeps_its_text_as_written(bench, bare):
    with DAG("d") as dag:

        @task.run_if(lambda context: True)
        @task.external_python(
            bare,
            task_id="t",
        )
        async def text(suffix: pendulum.Date) -> pendulum.Date:
            return f"""a
  b{suffix}"""

        text.expand(suffix=["!", "?"])
    assert bench.value(dag, "t", map_index=1) == "a\n  b?"


def test_a_branch_skips_what_it_did_not_choose(bench, bare):
    with DAG("d", default_args={"python": bare}) as dag:

        @task.branch_external_python
        def choose():
            return "left"

        choose() >> [EmptyOperator(task_id="left"), EmptyOperator(task_id="right")]
    assert bench.run(dag, "choose").skips == ("right",)


@pytest.mark.parametrize(
    ("code", "skip", "outcome"),
    [(3, 3, "skipped"), (3, [1, 3], "skipped"), (0, 0, "skipped"), (99, None, "failed")],
)
def test_the_exit_code_decides_the_outcome(bench, bare, code, skip, outcome):
    def leave(code):
        raise SystemExit(code)

    dag = calling(leave, bare, op_args=[code], skip_on_exit_code=skip)
    assert bench.run(dag, "t").outcome == outcome


def test_a_failure_shows_the_functions_own_file_and_line(bench, bare, caplog):
    def divide():
        return 1 / 0

    assert "ZeroDivisionError: division by zero" in bench.run(calling(divide, bare), "t").error
    assert f'"{__file__}", line {divide.__code__.co_firstlineno + 1}, in divide' in caplog.text
    assert "guest.py" not in caplog.text


def uses_a_global():
    return LIMIT


def imports_airflow():
    import airflow  # noqa: F401


def returns_a_lambda():
    return lambda: 1


def is_killed():
    os.kill(os.getpid(), 9)


def echo(value):
    return value


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (uses_a_global, {}, "Import or define LIMIT inside it"),
        (imports_airflow, {}, "Install tradewind in the task's environment"),
        (returns_a_lambda, {}, "result cannot be sent back"),
        (is_killed, {}, "killed by signal 9"),
        (echo, {"op_args": [lambda: 1]}, "An argument cannot be sent"),
        (echo, {"python": "/no/such/python"}, "no executable file"),
        (echo, {"python": "false"}, "before it could be given the function"),
    ],
)
def test_a_failure_names_its_cause(bench, bare, function, options, said):
    assert said in bench.run(calling(function, **{"python": bare} | options), "t").error


def yields():
    yield 1


@pytest.mark.parametrize(
    ("function", "options", "said"),
    [
        (lambda: 1, {}, "written with def"),
        (yields, {}, "Return a list"),
        (echo, {"serializer": "json"}, "Use one of: pickle, dill, cloudpickle"),
        (echo, {"serializer": "pickle", "use_dill": True}, "not both"),
    ],
)
def test_what_could_never_work_is_refused_at_import(function, options, said):
    with pytest.raises((TypeError, ValueError), match=said):
        calling(function, sys.executable, **options)


@pytest.mark.parametrize("serializer", ["dill", "cloudpickle"])
def test_other_serializers_carry_functions_too(bench, serializer):
    pytest.importorskip(serializer)
    loaded = bench.load(f"""
        from airflow.sdk import DAG, task

        @task.external_python({sys.executable!r}, serializer={serializer!r})
        def apply(function, ti, logical_date):
            return [function(2), ti.task_id, logical_date.year]

        with DAG("d"):
            apply(lambda n: n * 3)
    """)
    assert bench.value(loaded.dags["d"], "apply") == [6, "apply", 2024]


def test_pickle_stands_in_for_a_serializer_that_is_not_installed(bench, bare, caplog):
    assert bench.value(calling(echo, bare, op_args=[1], use_dill=True), "t") == 1
    assert "pickle is used instead of dill" in caplog.text


def test_a_timeout_ends_the_interpreter_and_what_it_started(sqlite_home, bare):
    sqlite_home.write(f"""
        with DAG("d"):
            @task.external_python({bare!r}, execution_timeout=timedelta(seconds=2))
            def hangs():
                import signal, subprocess
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                child = subprocess.Popen(["sleep", "600"])
                print("pids:", os.getpid(), child.pid)
                child.wait()
            hangs()
    """)
    printed = sqlite_home.call("dags", "test", "d", status=1).stdout
    assert "AirflowTaskTimeout" in printed
    guest, child = map(int, printed.partition("pids:")[2].split()[:2])
    wait_for(lambda: not is_alive(guest) and not is_alive(child))


def test_a_providers_decorator_can_write_and_run_a_script(bare, tmp_path):
    compat.install()
    pickle = import_module("airflow.operators.python")._SERIALIZERS["pickle"]
    helpers = import_module("airflow.providers.standard.utils.python_virtualenv")
    with DAG("d"):

        @task
        def double(n):
            return {"twice": n * 2}

        operator = double(4).operator
    script, call, result = (tmp_path / name for name in ("script.py", "in", "out"))
    call.write_bytes(pickle.dumps({"args": operator.op_args, "kwargs": {}}))
    facts = {
        "op_args": operator.op_args,
        "pickling_library": pickle.__name__,
        "python_callable": "double",
        "python_callable_source": operator.get_python_source(),
        "string_args_global": False,
    }
    helpers.write_python_script(jinja_context=facts, filename=str(script))
    subprocess.run([bare, script, call, result, "none", result], check=True)
    assert pickle.loads(result.read_bytes()) == {"twice": 8}


def test_only_the_decorators_that_make_a_task_are_removed():
    compat.install()
    remove = import_module("airflow.utils.decorators").remove_task_decorator
    text = "@setup\n@task.docker(\n    image=')',\n)\n@cache\ndef f():\n    pass\n"
    assert remove(text, "@task.docker") == "@cache\ndef f():\n    pass\n"

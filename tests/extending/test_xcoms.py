import pytest

OFFLOADING = """
    import json, os, pathlib
    from {module} import BaseXCom
    STORE = pathlib.Path(os.environ["TRADEWIND_HOME"])

    class Table:
        def __init__(self, rows): self.rows = rows

    class Files(BaseXCom):
        @staticmethod
        def serialize_value({parameters}):
            if isinstance(value, Table):
                (STORE / (name := {name} + ".table")).write_text(json.dumps(value.rows))
                value = "file:" + name
            return {stored}

        @staticmethod
        def deserialize_value(result):
            value = BaseXCom.deserialize_value(result)
            if isinstance(value, str) and value.startswith("file:"):
                return Table(json.loads((STORE / value[5:]).read_text()))
            return value

        @staticmethod
        def purge(xcom{session}):
            (STORE / BaseXCom.deserialize_value(xcom)[5:]).unlink()
"""
ERAS = {
    "2.0": {
        "module": "airflow.models.xcom",
        "parameters": "value",
        "name": "str(value.rows)",
        "stored": "json.dumps(value).encode()",
        "session": ", session",
    },
    "3": {
        "module": "airflow.sdk.bases.xcom",
        "parameters": "value, *, key, task_id, dag_id, run_id, map_index",
        "name": "f'{task_id}{map_index}'",
        "stored": "BaseXCom.serialize_value(value)",
        "session": ", *args",
    },
}


@pytest.mark.parametrize("era", ERAS)
def test_every_xcom_passes_through_the_backend(home, put, era):
    put("plugins/store.py", OFFLOADING.format(**ERAS[era]))
    home.configure("core", xcom_backend="store.Files")
    home.write("""
        from airflow.models import XCom
        from store import Table
        with DAG("d"):
            @task
            def count(): return [1, 2]
            @task
            def build(n): return Table([n])
            @task
            def use(tables, ti, run_id):
                note([t.rows for t in tables], one=ti.xcom_pull("build", map_indexes=1).rows)
                XCom.delete("return_value", "build", "d", run_id, map_index=0)
            use(build.expand(n=count()))
    """)

    warnings = home.call("dags", "test", "d").stderr

    assert [(note["what"], note["one"]) for note in home.notes()] == [([[1], [2]], [2])]
    assert len(list(home.path.glob("*.table"))) == 1
    assert "store.Files.purge is called only by XCom.delete" in warnings


def test_a_backend_that_cannot_be_loaded_fails_only_the_tasks_that_need_it(home):
    home.configure("core", xcom_backend="absent.Backend")
    home.write("""
        with DAG("d"):
            task(lambda: None, task_id="quiet")(), task(lambda: 1, task_id="pushes")()
    """)

    home.call("dags", "test", "d", status=1)

    tasks = home.runs()[0].tasks
    assert tasks["quiet"].state == "success"
    assert "[core] xcom_backend, absent.Backend, cannot be loaded" in tasks["pushes"].error


def test_large_values_arrive_whole_and_one_too_large_holds_nothing_up(home):
    home.write("""
        def text(size): return ("0123456789é" * (size // 11 + 1))[:size]
        with DAG("d", default_args={"retries": 3}):
            @task
            def make(size): return text(size)
            @task
            def check(size, got): note("whole" if got == text(size) else "damaged", size=len(got))
            @task
            def huge():
                hold("gate")
                return "x" * 300_000_000
            for size in 100_000, 10_000_000:
                check(size, make(size))
            huge()
            task(lambda: hold("later"), task_id="chain")() >> task(lambda: 1, task_id="on")()
    """)
    home.start()
    run = home.trigger()
    home.await_note("whole", count=2)
    home.await_note("later")

    home.open("gate")
    failed = run.await_state("huge", "failed")
    home.open("later")

    assert failed.try_number == 1
    assert "takes 300,000,002 bytes, and the limit is 67,108,864" in failed.error
    assert run.await_state("on", "success")
    assert sorted(note["size"] for note in home.notes("whole")) == [100_000, 10_000_000]


def test_tasks_reach_other_tasks_by_name(home):
    home.write("""
        from airflow.models import TaskInstance, XCom
        with DAG("d", airflow_rules=2, schedule=None) as dag:
            with TaskGroup("g"):
                first = task(lambda n: n, task_id="first").expand(n=[5, 6])
            plain = task(lambda: "value", task_id="plain")()
            @task
            def look(ti, run_id, execution_date):
                old = TaskInstance(dag.get_task("plain"), execution_date)
                never = TaskInstance(old.task, execution_date - timedelta(days=1))
                XCom.set("k", {"a": 1}, "plain", "d", run_id=run_id)
                rows = XCom.get_many(run_id=run_id, dag_ids="d", task_ids="g.first").all()
                note({
                    "old": [old.current_state(), old.xcom_pull("plain"), never.current_state()],
                    "one": XCom.get_one(execution_date, "k", "plain", "d"),
                    "value": XCom.get_value(ti_key=old.key, key="return_value"),
                    "many": [(row.map_index, row.value) for row in rows],
                    "count": ti.get_ti_count("d", run_ids=[run_id], states=["success"]),
                    "group": ti.get_task_states("d", task_group_id="g", run_ids=[run_id])[run_id],
                    "runs": ti.get_dr_count("d", logical_dates=[execution_date]),
                    "state": ti.get_dagrun_state("d", run_id),
                    "log": os.path.basename(ti.log_filepath),
                    "ids": [ti.id == ti.id, ti.id == old.id],
                })
            [first, plain] >> look()
    """)

    home.call("dags", "test", "d")

    assert home.story() == [
        {
            "old": ["success", "value", None],
            "one": {"a": 1},
            "value": "value",
            "many": [[0, 5], [1, 6]],
            "count": 3,
            "group": {"g.first_0": "success", "g.first_1": "success"},
            "runs": 1,
            "state": "running",
            "log": "attempt=1.log",
            "ids": [True, False],
        }
    ]

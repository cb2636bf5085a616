"""Tests as people write them for Airflow. `test_own_process` runs them in a pytest of their own."""

import os
import signal
import threading
import time
import zipfile
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowDagCycleException, AirflowException
from airflow.hooks.base import BaseHook
from airflow.models import DagBag, TaskInstance, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator
from airflow.sensors.time_delta import TimeDeltaSensorAsync
from airflow.utils.dag_cycle_tester import check_cycle, test_cycle  # noqa: F401
from airflow.utils.state import DagRunState, TaskInstanceState
from airflow.utils.types import DagRunType

DATE = datetime(2024, 3, 5, tzinfo=UTC)
HEAD = "from airflow.sdk import DAG, task\n"


@pytest.fixture
def dag(request):
    with DAG(request.node.name, start_date=datetime(2024, 1, 1), schedule="@daily") as made:
        yield made


def fetch():
    raise OSError("only a mock can answer")


def states_of(run):
    return {ti.task_id: ti.state for ti in run.get_task_instances()}


def test_a_bag_has_the_dags_and_the_errors_of_a_folder(tmp_path):
    (tmp_path / "a.py").write_text(HEAD + "with DAG('a'): task(task_id='t')(lambda: 1)()")
    (tmp_path / "b.py").write_text(HEAD + "again = DAG('a')")
    (tmp_path / "broken.py").write_text(HEAD + "1 / 0")
    (tmp_path / "eager.py").write_text(HEAD + "DAG('eager').test()")
    (tmp_path / "helper.py").write_text("raise SystemExit")
    for name in "yz":
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("main.py", HEAD + "from kit import NAME\nd = DAG(NAME)")
            archive.writestr("kit/__init__.py", f"NAME = {name!r}")

    bag = DagBag(dag_folder=str(tmp_path), include_examples=False)

    assert (bag.dag_ids, bag.size(), bag.get_dag("absent")) == (["a", "y", "z"], 3, None)
    assert bag.get_dag("a").get_task("t").upstream_list == []
    errors = {path.rpartition("/")[2]: error for path, error in bag.import_errors.items()}
    assert list(errors) == ["b.py", "broken.py", "eager.py"]
    assert "already defined" in errors["b.py"] and "ZeroDivisionError" in errors["broken.py"]
    assert "__main__" in errors["eager.py"]
    assert sum(stat.task_num for stat in bag.dagbag_stats) == 1
    assert bag.process_file(tmp_path / "a.py") == []

    (tmp_path / "broken.py").write_text(HEAD + "d = DAG('mended')")
    bag.collect_dags()
    assert "mended" in bag.dags and len(bag.import_errors) == 2
    assert str(tmp_path / "helper.py") in DagBag(tmp_path, safe_mode=False).import_errors


def test_a_cycle_is_found(dag):
    a, b = EmptyOperator(task_id="a"), EmptyOperator(task_id="b")
    a >> b
    (bag := DagBag(collect_dags=False)).bag_dag(dag, root_dag=dag)
    assert bag.dags == {dag.dag_id: dag}
    b >> a
    with pytest.raises(AirflowDagCycleException):
        check_cycle(dag)


def test_an_operator_executes_with_an_empty_context():
    adding = PythonOperator(task_id="p", python_callable=lambda n: n + 1, op_args=[1])
    assert adding.execute({}) == 2
    assert BashOperator(task_id="b", bash_command="echo hi").execute(context={}) == "hi"


def test_variables_come_from_the_environment_a_mock_or_the_store():
    with mock.patch.dict("os.environ", AIRFLOW_VAR_KEY="from env"):
        assert Variable.get("key") == "from env"
    Variable.set("key", "stored")
    assert Variable.get("key") == "stored"


def test_a_task_instance_renders_and_runs(dag):
    op = BashOperator(task_id="b", bash_command="echo {{ data_interval_end | ds }}")
    ti = TaskInstance(task=op, execution_date=DATE)
    ti.run()
    assert (ti.state, ti.xcom_pull("b")) == ("success", "2024-03-06")
    TaskInstance(op, DATE).render_templates()
    assert op.bash_command == "echo 2024-03-06"
    assert op.execute(ti.get_template_context()) == "2024-03-06"


def test_tasks_run_one_by_one_in_a_run_that_the_test_creates(dag):
    @task
    def second(value, dag_run=None):
        raise KeyError(value + dag_run.conf["more"])

    second(task(task_id="first")(lambda: 1)())
    run = dag.create_dagrun(
        state=DagRunState.RUNNING, execution_date=DATE, run_type=DagRunType.MANUAL, conf={"more": 2}
    )
    run.get_task_instance(task_id="first").run(ignore_ti_state=True)
    with pytest.raises(KeyError, match="3"):
        run.get_task_instance(task_id="second").run()
    assert states_of(run) == {"first": "success", "second": "failed"}


def test_mocks_reach_tasks_and_the_run_can_be_read_afterwards(dag):
    heard = []
    dag.on_success_callback = lambda context: heard.append("run")

    @task(retries=1, retry_delay=0, on_retry_callback=lambda context: heard.append("retry"))
    def get():
        return fetch()

    @task
    def double(n):
        assert threading.current_thread() is threading.main_thread()
        return 2 * n

    wait = TimeDeltaSensorAsync(task_id="wait", delta=timedelta(0))
    wait >> double.expand(n=get())
    before = dict(os.environ)

    with mock.patch(f"{__name__}.fetch", side_effect=[OSError, [1, 2]]):
        run = dag.test(logical_date=DATE)

    assert (run.state, run.logical_date, heard) == (DagRunState.SUCCESS, DATE, ["retry", "run"])
    assert run.get_task_instance("get").xcom_pull("double") == [2, 4]
    assert dict(os.environ) == before


def test_failures_and_timeouts_end_up_in_the_run(dag, caplog):
    slow = task(task_id="slow", execution_timeout=timedelta(seconds=0.1))(lambda: time.sleep(60))
    task(fetch)() >> EmptyOperator(task_id="after")
    slow(), task(task_id="sensor_x")(fetch)()

    run = dag.test(mark_success_pattern="sensor_.*")

    assert run.state == DagRunState.FAILED
    assert states_of(run) == {
        "after": TaskInstanceState.UPSTREAM_FAILED,
        "fetch": "failed",
        "sensor_x": "success",
        "slow": "failed",
    }
    assert "only a mock can answer" in caplog.text


def test_conf_and_files_of_secrets_reach_tasks(dag, tmp_path):
    (conns := tmp_path / "c.yaml").write_bytes(
        b"\xef\xbb\xbfdb:\r\n  conn_type: mysql\r\n  extra_dejson: {x: 1}\r\n"
    )
    (variables := tmp_path / ".env").write_text("# a note\nlevel=a=b\n")
    seen = []

    @task
    def look(dag_run=None):
        extra = BaseHook.get_connection("db").extra_dejson
        seen.extend([extra, Variable.get("level"), dag_run.conf])

    look()
    dag.test(DATE, {"n": 1}, conn_file_path=conns, variable_file_path=str(variables))

    assert seen == [{"x": 1}, "a=b", {"n": 1}]
    assert Variable.get("level", None) is None
    with pytest.raises(AirflowException, match=r"Cannot read .*absent\.json"):
        dag.test(conn_file_path=tmp_path / "absent.json")


def test_a_run_may_have_no_date_and_its_tasks_their_own_processes(tmp_path):
    (tmp_path / "apart.py").write_text(
        HEAD + "import os\nwith DAG('apart'): task(task_id='pid')(lambda: os.getpid())()"
    )
    apart = DagBag(tmp_path).get_dag("apart")

    run = apart.test(logical_date=None, run_after=DATE, use_executor=True)

    assert (run.state, run.logical_date, run.run_after) == ("success", None, DATE)
    assert run.get_task_instance("pid").xcom_pull("pid") not in (None, os.getpid())


def test_a_part_of_a_dag_runs_alone(dag):
    task(task_id="use")(lambda value: value)(task(fetch)())
    assert states_of(dag.partial_subset("use", include_upstream=False).test()) == {"use": "success"}

    task(task_id="each")(lambda n: n).expand(n=dag.get_task("fetch").output)
    with pytest.raises(Exception, match="mapped over 'fetch', which this subset"):
        dag.partial_subset("each", include_upstream=False).test()


def test_a_tests_own_timeout_ends_a_run_that_is_waiting(dag):
    def give_up(*_):
        raise TimeoutError

    def set_alarm(context):
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, 0.3)

    task(fetch, retries=1, retry_delay=3600, on_retry_callback=set_alarm)()
    with pytest.raises(TimeoutError):
        dag.test(DATE)
    assert dag.get_dagrun(DATE).state == "failed"

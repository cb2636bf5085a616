"""A built-in sensor in poke mode gives up its process only where nobody could tell."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

NOW = datetime(2024, 3, 5, 12, tzinfo=UTC)
HEAD = """
import collections, itertools, logging, os, pathlib
from datetime import *
from tradewind import *
from tradewind.operators import *
"""


def dag_of(bench, body):
    return bench.load(HEAD + body).dags["d"]


def sensing(bench, before, function, options=""):
    sensor = f"PythonSensor(task_id='t', python_callable={function}, poke_interval=0, {options})"
    return dag_of(bench, f"{before}\nwith DAG('d'):\n    {sensor}")


@pytest.mark.parametrize(
    ("before", "function"),
    [
        ("", "lambda: False"),
        ("flag = pathlib.Path('/no/such')", "lambda: flag.exists()"),
        ("log = logging.getLogger('x')", "lambda ds: log.info(ds)"),
        ("NAMES = {'a': [1]}\ndef helper(): return NAMES['a'][0] > 1", "lambda: helper()"),
    ],
)
def test_a_function_that_keeps_nothing_is_poked_in_a_new_process(bench, before, function):
    report = bench.run(sensing(bench, before, function), "t")
    assert (report.outcome, report.has_handoff) == ("rescheduled", True)


@pytest.mark.parametrize(
    ("before", "function", "options"),
    [
        ("n = 0\ndef f():\n    global n\n    n += 1\n    return n > 2", "f", ""),
        ("seen = []", "lambda: seen.append(1) or len(seen) > 2", ""),
        ("seen = collections.deque()", "lambda: seen.append(1) or len(seen) > 2", ""),
        ("counter = itertools.count()", "lambda: next(counter) > 2", ""),
        ("", "lambda seen=[]: seen.append(1) or len(seen) > 2", ""),
        ("", "lambda seen: seen.append(1) or len(seen) > 2", "op_kwargs={'seen': []}"),
        ("class K: n = 0\ndef f():\n    K.n += 1\n    return K.n > 2", "f", ""),
        ("def f():\n    f.n = getattr(f, 'n', 0) + 1\n    return f.n > 2", "f", ""),
        ("def f(task):\n    task._n = getattr(task, '_n', 0) + 1\n    return task._n > 2", "f", ""),
        ("", "lambda params: 'n' in params or params.update(n=1)", ""),
        ("", "lambda dag_run: 'n' in dag_run.conf or dag_run.conf.update(n=1)", ""),
        ("", "lambda: 'SEEN' in os.environ or os.environ.update(SEEN='1')", ""),
        (
            "def mark(context): context['task'].op_args = [[]]",
            "lambda seen: seen.append(1) or len(seen) > 2",
            "pre_execute=mark",
        ),
    ],
)
def test_a_function_that_counts_in_memory_keeps_its_process(bench, before, function, options):
    assert bench.run(sensing(bench, before, function, options), "t").outcome == "success"


def test_a_subclass_with_its_own_poke_or_a_sensor_inside_a_task_sleeps_as_on_airflow(bench):
    body = """
class Own(DateTimeSensor):
    def poke(self, context):
        self.pokes = getattr(self, "pokes", 0) + 1
        return self.pokes > 1

def nested(**context):
    soon = datetime.now(UTC) + timedelta(seconds=0.05)
    DateTimeSensor(task_id="inner", target_time=soon, poke_interval=0.01).execute(context)

with DAG("d"):
    Own(task_id="own", target_time="2999-01-01", poke_interval=0)
    PythonOperator(task_id="nested", python_callable=nested)
"""
    dag = dag_of(bench, body)
    assert [bench.run(dag, name).outcome for name in ("own", "nested")] == ["success"] * 2


def test_a_time_sensor_wakes_once_at_the_moment_that_it_first_rendered(bench):
    target = "{{ macros.datetime.now(macros.dateutil.tz.UTC) + macros.timedelta(hours=2) }}"
    dag = dag_of(bench, f"with DAG('d'): DateTimeSensor(task_id='t', target_time='{target}')")
    with time_machine.travel(NOW, tick=False) as clock:
        paused = bench.conclude(dag, "t").result
        assert paused.report.wake_at == NOW + timedelta(hours=2)
        clock.move_to(paused.report.wake_at)
        assert bench.run(dag, "t", handoff=paused.handoff, start_date=NOW).outcome == "success"


def test_a_sensor_gives_up_at_its_first_poke_after_the_timeout(bench):
    sensor = "WaitSensor(task_id='t', time_to_wait=60, timeout=100, poke_interval=60)"
    with time_machine.travel(NOW, tick=False):
        report = bench.run(dag_of(bench, f"with DAG('d'): {sensor}"), "t")
    assert report.wake_at == NOW + timedelta(seconds=120)


@pytest.mark.parametrize(
    ("event", "outcome"),
    [("Success", "success"), ("Skipped", "skipped"), ("Failed", "failed_for_good")],
)
def test_an_operator_can_start_from_its_trigger_and_be_ended_by_it(bench, event, outcome):
    body = f"""
from airflow.triggers.base import *

class Ends(BaseTrigger):
    async def run(self):
        yield Task{event}Event(xcoms={{"rows": 3}})

class Waits(BaseOperator):
    start_from_trigger = True
    start_trigger_args = StartTriggerArgs(f"{{__name__}}.Ends", next_method="never_called")

with DAG("d"):
    Waits(task_id="t")
"""
    dag = dag_of(bench, body)
    assert bench.run(dag, "t", handoff=bench.defer_and_wait(dag, "t")).outcome == outcome
    assert bench.xcoms["t", -1, "rows"] == b"3"


@pytest.mark.parametrize(
    ("template", "outcome"), [("ds", "rescheduled"), ("macros.time.time_ns()", "success")]
)
def test_a_sensor_whose_templates_vary_goes_on_in_one_process(bench, template, outcome):
    function = "lambda _, ti: ti.xcom_push('n', n := (ti.xcom_pull(key='n') or 0) + 1) or n > 3"
    dag = sensing(bench, "", function, f"op_args=['{{{{ {template} }}}}']")
    paused = bench.conclude(dag, "t").result
    assert bench.run(dag, "t", handoff=paused.handoff).outcome == outcome


def test_the_wait_for_a_slot_does_not_count_against_execution_timeout(bench):
    dag = sensing(bench, "", "lambda: datetime.now(UTC).hour > 12", "execution_timeout=60")
    with time_machine.travel(NOW, tick=False) as clock:
        paused = bench.conclude(dag, "t").result
        clock.shift(timedelta(hours=2))
        assert bench.run(dag, "t", handoff=paused.handoff, start_date=NOW).outcome == "success"

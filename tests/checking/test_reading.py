"""What is told from the text of code that only a task would run, or that reads the clock."""

import pytest

from tradewind.operations.checking.names import Scope
from tradewind.operations.checking.outline import TOP
from tradewind.operations.checking.reach import reach_of

HELPERS = """
import datetime as dt
from airflow import DAG
from airflow.utils.dates import days_ago
START = days_ago(1)
ARGS = {"start_date": days_ago(2)}
CONFIG = {"start": dt.datetime(2020, 1, 1), "today": dt.date.today()}
def midnight():
    return dt.datetime.combine(dt.date.today(), dt.time())
def args_for(owner):
    args = dict(owner=owner, start_date=midnight())
    return args
def make(name, start):
    return DAG(name, start_date=start)
class Settings:
    FIXED = dt.datetime(2020, 1, 1)
    MOVING = dt.datetime.utcnow()
"""
MOVING = [
    "DAG('a', start_date=START)",
    "DAG('a', default_args=ARGS)",
    "DAG('a', default_args={**ARGS, 'retries': 1})",
    "DAG('a', default_args=args_for('risk'))",
    "DAG('a', start_date=ARGS['start_date'])",
    "DAG('a', start_date=Settings.MOVING)",
    "DAG('a', start_date=pendulum.now().subtract(days=1))",
    "make('a', days_ago(1))",
    "ours = {}; ours['start_date'] = datetime.today(); DAG('a', default_args=ours)",
    "ours = {}; ours.update(start_date=midnight()); DAG('a', **ours)",
    "n = datetime.now(); DAG('a', start_date=datetime(n.year, n.month, 1))",
    "BashOperator(task_id='a', start_date=days_ago(1))",
]
FIXED = [
    "DAG('a', start_date=CONFIG['start'], params={'start_date': midnight()})",
    "DAG('a', start_date=Settings.FIXED, default_args={'params': CONFIG})",
    "DAG('a', start_date=datetime(2020, 1, 1, tzinfo=datetime.now().astimezone().tzinfo))",
    "make(f'a_{midnight()}', datetime(2020, 1, 1))",
    "default_report = {'start_date': midnight()}; DAG('a')",
]

HEAD = """\
from datetime import *
from airflow import DAG, settings
from airflow.decorators import task
from airflow.models import *
from airflow.utils.session import create_session, provide_session
"""
REFUSED = {
    "def f(ti): ti.set_state('success')": "cannot set the state",
    "def f(**context): context['dag'].clear()": "DAG.clear is not",
    "def f(dag_run):\n for each in dag_run.get_task_instances(): each.set_state(1)": "the state",
    "def f(): DagRun.find('a')[0].set_state('failed')": "table dag_run",
    "def f(): DagModel.get_dagmodel('a').set_is_paused(True)": "table dag ",
    "def f(session): session.query(XCom).filter(XCom.key == 'a').delete()": "table xcom",
    "def f(session): q = session.query(Pool); q = q.filter(); q.update({})": "table slot_pool",
    "def f(): s = settings.Session(); c = Connection('a'); s.add(c)": "table connection",
}
ALLOWED = [
    "def f(ti, seen): seen.add(ti); seen.clear()",
    "def f(config): config['dag'].clear()",
    "def f(): dag = {}; dag.clear()",
    "def f(machine): machine.set_state('on')",
    "def f(session, Trade): session.query(Trade).delete(); session.add(Trade())",
    "def f(): Variable.delete('a'); Variable.update('a', 1); XCom.delete()",
]
QUERIES = [
    "def f(session): session.query(DagRun).all()",
    "@provide_session\ndef f(session): session.execute('select 1')",
    "def f():\n with create_session() as s: s.query(DagRun.state)",
]


@pytest.mark.parametrize("source", MOVING + FIXED)
def test_a_start_date_is_traced_back_to_the_clock(tmp_path, source):
    (tmp_path / "helpers.py").write_text(HELPERS)
    (tmp_path / "a.py").write_text(f"from helpers import *\n{source}")

    reach = reach_of([Scope(tmp_path / "a.py", TOP)], [tmp_path])

    assert bool(reach.moving_starts) == (source in MOVING)


def test_what_tasks_do_with_airflows_objects_is_refused_as_it_would_be(airflow_home):
    airflow_home.env["AIRFLOW__CORE__TASK_DATABASE_ACCESS"] = "none"
    expected = REFUSED | dict.fromkeys(QUERIES, "is `none`") | dict.fromkeys(ALLOWED)
    for number, source in enumerate(expected):
        tail = f"\nwith DAG('d{number}', schedule=None): task(f)"
        airflow_home.write(f"dags/{number}.py", HEAD + source + tail)

    files = airflow_home.check(status=3)["files"]

    for number, (source, refusal) in enumerate(expected.items()):
        file = files[f"{number}.py"]
        assert file["verdict"] == ("unsupported" if refusal else "runs"), source
        assert not refusal or any(refusal in each["message"] for each in file["errors"]), source

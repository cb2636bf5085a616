"""A DAG file that asks what public DAGs ask of the database. It also runs on Airflow 2.

`survey.json` is what Airflow 2.11.2 answered, after `source` had run for both of its days.
"""

import getpass
import json
import os
import socket
from datetime import UTC, date, datetime
from pathlib import Path

from airflow import DAG, settings
from airflow.decorators import task
from airflow.models import Connection, DagModel, DagRun, DagTag, Pool, Variable, XCom
from airflow.models import TaskInstance as TI
from airflow.models.dag import get_last_dagrun
from airflow.utils.session import create_session, provide_session
from airflow.utils.state import DagRunState, State
from sqlalchemy import and_, desc, func, select, text
from sqlalchemy.orm import aliased, joinedload

FIRST, SECOND = datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 2, tzinfo=UTC)

with DAG(
    "source",
    schedule="0 0 * * *",
    start_date=FIRST,
    end_date=SECOND,
    catchup=True,
    tags=["finance", "100% o'clock"],
    description="It's 100% \\ daily",
    default_args={"owner": "ann"},
):

    @task(pool="narrow", pool_slots=2)
    def extract(ds=None):
        return {"day": ds}

    @task
    def load(found):
        if found["day"] == "2024-01-02":
            raise ValueError("late")

    load(extract())


def runs(session):
    own = session.query(DagRun).filter(DagRun.dag_id == "source")
    last = own.order_by(DagRun.execution_date.desc()).first()
    newest = session.query(func.max(DagRun.execution_date)).filter_by(dag_id="source")
    by_state = select(DagRun.state, func.count()).where(DagRun.dag_id == "source")
    earlier = aliased(DagRun)
    pairs = session.query(DagRun.run_id, earlier.run_id).join(
        earlier, and_(earlier.dag_id == DagRun.dag_id, earlier.execution_date < SECOND)
    )
    return {
        "last": [last.run_id, last.state, last.run_type, last.conf, last.external_trigger],
        "dates": [last.execution_date, last.logical_date, last.data_interval_end],
        "is a DagRun": isinstance(last, DagRun),
        "previous": DagRun.get_previous_dagrun(last, session=session).run_id,
        "its tasks": sorted(
            (ti.task_id, ti.state) for ti in last.get_task_instances(session=session)
        ),
        "related": sorted(ti.task_id for ti in last.task_instances),
        "newest good": newest.filter(DagRun.state == DagRunState.SUCCESS).scalar(),
        "by state": sorted(map(tuple, session.execute(by_state.group_by(DagRun.state)))),
        "scheduled": own.filter(~DagRun.external_trigger, DagRun.run_id.like("sched%")).count(),
        "on a day": own.filter(func.date(DagRun.execution_date) == date(2024, 1, 2)).count(),
        "by date": session.scalars(select(DagRun).filter_by(execution_date=FIRST)).one().run_id,
        "pairs": sorted(map(tuple, pairs.filter(DagRun.dag_id == "source"))),
    }


def tasks(session):
    own = session.query(TI).filter(TI.dag_id == "source")
    failed = own.filter(TI.state.in_([State.FAILED, State.UPSTREAM_FAILED])).one()
    first = own.filter(TI.task_id == "extract", TI.execution_date == FIRST).one()
    joined = session.query(TI.task_id, DagRun.state).join(TI.dag_run).filter(TI.dag_id == "source")
    eager = own.options(joinedload(TI.dag_run)).order_by(desc(TI.run_id), TI.task_id).limit(1)
    return {
        "failed": [failed.task_id, failed.execution_date, failed.try_number, failed.max_tries],
        "first": [first.pool, first.pool_slots, first.queue, first.priority_weight],
        "is a TaskInstance": isinstance(first, TI),
        "times": [first.duration >= 0, first.start_date <= first.end_date],
        "where": [
            first.hostname.split(".")[0] == socket.gethostname().split(".")[0],
            first.unixname == getpass.getuser(),
            first.job_id > 0,
        ],
        "pulled": first.xcom_pull(task_ids="extract", session=session),
        "current": failed.current_state(session),
        "joined": sorted(map(tuple, joined)),
        "in good runs": own.join(DagRun).filter(DagRun.state == "success").count(),
        "eager": eager.one().dag_run.state,
        "any": session.query(own.filter(TI.duration > 1e6).exists()).scalar(),
    }


def xcoms(session):
    own = session.query(XCom).filter(XCom.dag_id == "source", XCom.key == "return_value")
    found = own.filter(XCom.execution_date == SECOND).order_by(XCom.timestamp.desc()).first()
    return {
        "found": [found.task_id, found.value, found.execution_date],
        "column": XCom.deserialize_value(own.with_entities(XCom.value).order_by(XCom.run_id)[0]),
        "is an XCom": isinstance(found, XCom),
        "recent": own.filter(XCom.timestamp.between(SECOND, datetime.now(UTC))).count(),
    }


def dags(session):
    own = session.query(DagModel).filter(DagModel.dag_id == "source")
    joined = sorted(tag.name for tag in own.options(joinedload(DagModel.tags)).one().tags)
    session.expunge_all()
    model = own.one()
    ids = session.query(DagModel.dag_id).filter(DagModel.is_active).order_by(DagModel.dag_id)
    described = select(DagModel.description).where(DagModel.dag_id == "source")
    return {
        "model": [model.is_paused, model.owners, model.schedule_interval, model.max_active_runs],
        "is a DagModel": isinstance(model, DagModel),
        "tags": sorted(tag.name for tag in model.tags),
        "joined tags": joined,
        "tagged": [i for (i,) in ids.filter(DagModel.tags.any(DagTag.name == "100% o'clock"))],
        "owned": [i for (i,) in ids.filter(DagModel.owners.like("%ann%"))],
        "parsed": own.filter(
            ~DagModel.has_import_errors, DagModel.last_parsed_time > SECOND
        ).count(),
        "described": session.scalar(described),
        "last": model.get_last_dagrun().run_id,
    }


def resources(session):
    lake = session.query(Connection).filter(Connection.conn_id == "lake").first()
    typed = session.query(Connection.conn_id, Connection.port).filter_by(conn_type="ftp")
    token = session.query(Variable).filter(Variable.key.like("api%")).one()
    pools = session.query(Pool).order_by(Pool.pool).all()
    print("Read:", lake.password, lake.extra, token.val)
    return {
        "lake": [lake.host, lake.login, lake.password, lake.extra_dejson, lake.get_uri()],
        "typed": list(map(tuple, typed)),
        "token": [token.key, token.val, token.get_val()],
        "classes": [isinstance(lake, Connection), isinstance(token, Variable)],
        "pools": [(pool.pool, pool.slots) for pool in pools],
        "open": pools[-1].open_slots(),
    }


def raw(session):
    states = session.execute(
        "select run_id, state from dag_run where dag_id = :dag order by execution_date",
        {"dag": "source"},
    ).fetchall()
    counted = text(
        """-- of each task
        WITH mine AS (SELECT * FROM task_instance WHERE dag_id LIKE 'sour%')
        SELECT t.task_id, count(*) AS n FROM mine t, dag_run r JOIN dag d ON d.dag_id = r.dag_id
        WHERE r.run_id = t.run_id AND r.dag_id = t.dag_id AND d.owners = 'ann'
        GROUP BY t.task_id ORDER BY 1"""
    )
    return {
        "states": [[row[0], row["state"], row.state, dict(row)] for row in states],
        "counted": list(map(tuple, session.execute(counted))),
        "engine": settings.engine.connect().scalar(text("select count(*) from slot_pool")),
    }


def methods():
    return {
        "of every DAG": [run.run_id for run in DagRun.find(execution_end_date=SECOND)],
        "latest": [run.run_id for run in DagRun.get_latest_runs() if run.dag_id == "source"],
        "last": get_last_dagrun("source", settings.Session()).execution_date,
        "model": [DagModel.get_dagmodel("source").owners, DagModel.get_dagmodel("none")],
        "pool": [Pool.get_pool("narrow").slots, Pool.get_pool("narrow").occupied_slots()],
    }


@provide_session
def answers(session=None):
    return {part.__name__: part(session) for part in (runs, tasks, xcoms, dags, resources, raw)}


with DAG("d", schedule=None, start_date=FIRST):

    @task
    def ask():
        found = answers() | {"methods": methods()}
        with create_session() as session:
            found["own run"] = session.query(DagRun.state).filter_by(dag_id="d").scalar()
        home = Path(os.environ.get("TRADEWIND_HOME") or os.environ["AIRFLOW_HOME"])
        (home / "survey.json").write_text(json.dumps(found, default=datetime.isoformat))

    ask()

"""What a session may not do. A database takes time to set up, so each test tries much."""

import json
import subprocess
import sys
from abc import ABC
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from unittest.mock import create_autospec

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

from tradewind.model.records import MAIN_SHARD
from tradewind.sdk.exceptions import AirflowException, UnsupportedFeature
from tradewind.sdk.execution import dag_run
from tradewind.sdk.queryable import Queryable
from tradewind.store import vault
from tradewind.store.metadata import tables
from tradewind.store.tables import run

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

SLOW = {
    "sqlite": "with recursive n(i) as (select 1 union all select i from n) select max(i) from n",
    "postgresql": "select pg_sleep(30)",
    "mysql": "select count(*) from seq_1_to_100000000000 where seq % 7 = 8",
}
DISGUISED = {
    "sqlite": ["pragma query_only = off", "with w as (select 1) insert into own select * from w"],
    "postgresql": [
        "with w as (insert into own values ('a') returning 1) select * from w",
        "commit; insert into own values ('a')",
    ],
    "mysql": ["set session transaction read write", "begin not atomic commit; drop table own; end"],
}


def test_reading_has_a_deadline(installation, session):
    installation.configure("database", "statement_timeout", 1)
    with pytest.raises(AirflowException, match=r"cancelled after 1 s.*statement_timeout"):
        session.execute(SLOW[installation.database.kind])


def test_reading_changes_nothing_and_holds_nothing(installation, session):
    for statement in DISGUISED[installation.database.kind]:
        with suppress(UnsupportedFeature, sa.exc.DBAPIError):
            session.execute(statement)
    for statement in "insert into own values ('a')", "drop table own", "delete from tw_run":
        with pytest.raises(UnsupportedFeature, match=r"task_database_access is `read`"):
            session.execute(statement)
    session.commit()
    assert installation.words() == []

    for table in tables.metadata.sorted_tables:  # each has every column that it is said to have
        assert len(session.execute(sa.select(table)).all()) == (table.name == "slot_pool")
    with pytest.raises(UnsupportedFeature, match=r"does not have Airflow's table log\. It has"):
        session.execute("select * from log")
    with pytest.raises(UnsupportedFeature, match=r"pid.*task_instance has dag_id, duration"):
        session.execute("select pid from task_instance")
    with pytest.raises(sa.exc.DBAPIError, match="nothing"):
        session.execute("select * from nothing_of_anybodys")

    # More than the server, or any pool, would allow if each kept its connection.
    forgotten = [orm.Session(session.bind) for _ in range(200)]
    assert {each.scalar(sa.text("select count(*) from own")) for each in forgotten} == {0}
    installation.sql("insert into own values ('new')")
    assert forgotten[0].scalar(sa.text("select word from own")) == "new"


@on_sqlite
def test_airflows_tables_cannot_be_changed_and_each_refusal_says_what_to_do(installation, session):
    from airflow.models import Connection, DagModel, DagRun, Pool, TaskInstance, Variable, XCom

    installation.allow("write")
    Variable.set("region", "north")
    changes = {
        "XCom.clear": lambda: session.query(XCom).filter(XCom.dag_id == "d").delete(),
        "dags pause": lambda: session.query(DagModel).update({DagModel.is_paused: True}),
        "TriggerDagRunOperator": lambda: session.execute(sa.delete(DagRun)),
        "AirflowSkipException": lambda: session.execute(sa.update(TaskInstance).values(state=None)),
        "Start a run": lambda: session.execute("UPDATE dag_run SET state = 'failed'"),
        "connections add": lambda: session.add(Connection(conn_id="new")),
        "pools set": lambda: session.merge(Pool(pool="new", slots=1)),
        "Variable.delete": lambda: session.delete(session.query(Variable).one()),
        "Variable.set": lambda: setattr(session.query(Variable).one(), "val", "south"),
        "pools set` or": lambda: session.execute("create table if not exists slot_pool (a int)"),
        "Tradewind's own table": lambda: session.execute("delete from tw_run"),
        "cannot lock rows of dag_run": lambda: session.execute("select id from dag_run for update"),
    }
    for advice, change in changes.items():
        with pytest.raises(UnsupportedFeature, match=advice):
            change()
    assert session.query(Variable.key, Variable.val).all() == [("region", "north")]


@on_sqlite
def test_what_is_encrypted_never_reaches_the_database_and_can_only_be_selected(
    installation, session
):
    from airflow.models import Connection, Variable

    fields = {"conn_type": "ftp", "host": "hidden-host", "login": "hidden-login", "port": 21}
    with installation.database.write() as connection:
        vault.put_connections(connection, {"lake": json.dumps(fields).encode()})
    sent = []

    def record(connection, cursor, statement, parameters, *rest):
        sent.append(f"{statement} {parameters}")

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    try:
        chosen = session.query(Connection.host, Connection.port).filter_by(conn_type="ftp")
        assert (chosen.all(), chosen.count()) == ([("hidden-host", 21)], 1)
        assert session.query(Connection).one().login == "hidden-login"
        assert session.execute("select * from connection").all() == [("lake", "ftp")]
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", record)
    assert "tw_connection" in str(sent) and "hidden" not in str(sent)

    for query in (
        session.query(Connection).filter_by(host="hidden-host"),
        session.query(Variable.val).order_by(Variable.val),
        session.query(Variable).filter(sa.func.lower(Variable.val) == "north"),
        session.query(sa.func.max(Variable.val)),
    ):
        with pytest.raises(UnsupportedFeature, match="can only select it"):
            query.all()


@on_sqlite
def test_a_long_history_is_found_in_pages(installation, monkeypatch):
    from airflow.models import DagRun

    days = [datetime(2024, 1, day, tzinfo=UTC) for day in (3, 1, 5, 2, 4)]
    same = {"shard": MAIN_SHARD, "dag_id": "d", "run_type": "manual", "state": "success"}
    rows = [
        {"id": n, "run_id": f"r{n}", "logical_date": day, "run_after": day, "conf": b"{}", **same}
        for n, day in enumerate(days)
    ]
    with installation.database.write() as connection:
        connection.execute(run.insert(), rows)
    sizes, answer = [], installation.ask

    def ask(request):
        sizes.append(len(reply := answer(request)))
        return reply

    monkeypatch.setattr(installation, "ask", ask)
    monkeypatch.setattr(dag_run, "PAGE", 2)
    assert [each.logical_date for each in DagRun.find()] == sorted(days)
    assert sizes == [2, 2, 1]


@on_sqlite
def test_without_a_database_a_session_can_be_handed_on_and_says_what_else_works(
    installation, tmp_path
):
    from airflow.models import Pool, Variable
    from airflow.settings import Session
    from airflow.utils.session import create_session, provide_session

    @provide_session
    def store(value, session=None):
        Variable.set("k", value, session=session)
        return session

    def refusal():
        with pytest.raises(AirflowException) as raised, create_session(scoped=False) as session:
            session.query(Pool).all()
        assert "DagRun.find" in str(raised.value)
        return str(raised.value)

    installation.allow("none")
    assert "task_database_access is `none`" in refusal()
    assert store("a") is Session()
    with ThreadPoolExecutor() as threads:
        assert threads.submit(Session).result() is not Session()
    assert (Variable.get("k"), Pool.get_default_pool().open_slots()) == ("a", 128)

    installation.allow("read")
    installation.configure("database", "sql_alchemy_conn", f"sqlite:///{tmp_path}/absent.db")
    assert "this machine has none" in refusal()
    assert not (tmp_path / "absent.db").exists()
    installation.configure("database", "sql_alchemy_conn", f"postgresql:///x?host={tmp_path}")
    assert "cannot reach the database" in refusal()


@on_sqlite
def test_every_column_that_a_class_names_is_mapped(installation):
    from airflow import models
    from airflow.settings import Session

    everything = [getattr(models, name) for name in dir(models)]
    queryable = [each for each in everything if isinstance(each, Queryable)]
    assert {model._table for model in queryable} == set(tables.metadata.tables)
    for model in queryable:
        assert model._columns <= set(sa.inspect(model).all_orm_descriptors.keys())

    assert (models.XCom.__tablename__, models.XCom.__table__) == ("xcom", tables.xcom)
    with pytest.raises(AttributeError, match=r"task_instance has no pid\. Its columns are dag_id"):
        _ = models.TaskInstance.pid
    with pytest.raises(AttributeError, match="log_url is no column"):
        _ = models.TaskInstance.log_url == "http://"
    with Session() as session, pytest.raises(AttributeError, match="slot_pool has no id"):
        _ = session.query(models.Pool).one().id

    class Backend(models.XCom, ABC):
        key = "its own"

    assert (Backend.key, str(Backend.dag_id == "d")) == ("its own", "xcom.dag_id = :dag_id_1")
    assert create_autospec(models.TaskInstance, instance=True).xcom_pull("t")


def test_sqlalchemy_is_not_imported_until_a_session_is_queried():
    code = """
import sys; from tradewind import loader; loader.prepare_process()
from airflow import settings
from airflow.models import Connection, DagModel, DagRun, Pool, TaskInstance, Variable, XCom
from airflow.utils.session import provide_session
provide_session(lambda session: session.commit())()
settings.Session().close()
print("sqlalchemy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

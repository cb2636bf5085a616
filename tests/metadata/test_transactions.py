"""A transaction of DAG code's commits whole, or not at all."""

import os
from contextlib import suppress

import pytest
import sqlalchemy as sa
from sqlalchemy import orm
from support.home import on_servers
from support.waiting import wait_for

from tradewind.processes.locks import file_lock
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.loose_ends import tied_up
from tradewind.sdk.tracebacks import users_traceback
from tradewind.store.metadata import gateway

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def may_write(installation):
    installation.allow("write")


def insert(session, word):
    session.execute("insert into own values (:word)", {"word": word})


def test_only_a_commit_commits_and_a_fork_changes_nothing(installation, session):
    class Base(orm.DeclarativeBase):
        pass

    class Beat(Base):
        __tablename__ = "beat"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)

    Base.metadata.create_all(session.bind)
    session.add_all([Beat(), Beat()])
    session.commit()
    assert sorted(installation.sql("select id from beat")) == [1, 2]

    insert(session, "undone")
    assert session.scalar("select word from own, slot_pool") == "undone"
    with pytest.raises(sa.exc.IntegrityError):
        insert(session, "undone")
    if installation.database.kind == "postgresql":
        with pytest.raises(AirflowException, match="undid a session's transaction"):
            session.commit()
    session.rollback()
    session.bind.execute("insert into own values ('engine')")
    insert(session, "by text")
    session.execute("commit")
    session.execute("create table if not exists own (word text)")  # MariaDB commits at DDL
    insert(session, "after it")
    session.rollback()
    assert installation.words() == ["by text", "engine"]

    session.execute("delete from own")
    (heard, say), (wait, release) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        try:
            try:
                os.write(say, b"%d" % session.scalar("select count(*) from own"))
            except Exception as error:
                os.write(say, str(error).encode())
            session.close()
            os.read(wait, 1)
        finally:
            os._exit(0)
    try:
        is_sqlite = installation.database.is_sqlite
        assert (b"before starting other" if is_sqlite else b"2") in os.read(heard, 1000)
        assert installation.words() == ["by text", "engine"]
        insert(session, "forked")
        session.commit()
        assert installation.words() == ["forked"]
        if is_sqlite:  # the child, which is still there, has not kept the scheduler's lock
            with file_lock(f"{installation.database.url.database}.lock", timeout=0):
                pass
    finally:
        os.write(release, b"x")
        os.waitpid(pid, 0)
        for descriptor in heard, say, wait, release:
            os.close(descriptor)


@on_servers
def test_a_server_lets_a_transaction_lie_idle(installation, session):
    insert(session, "slow")
    limit = {
        "postgresql": "select current_setting('idle_in_transaction_session_timeout') = '0'",
        "mysql": "select @@wait_timeout > 60 /*M! and @@idle_transaction_timeout = 0 */",
    }
    assert session.scalar(limit[installation.database.kind])


@on_sqlite
def test_sqlite_rolls_back_what_is_held_too_long_and_the_task_fails(
    installation, session, monkeypatch, caplog
):
    from airflow.settings import Session

    def delete_and_dawdle(session):
        caplog.clear()
        session.execute("delete from own")
        wait_for(lambda: "were rolled back" in caplog.text)

    installation.sql("insert into own values ('kept')")
    monkeypatch.setattr(gateway, "SQLITE_TRANSACTION", 0.2)
    too_long = {"expected_exception": AirflowException, "match": r"only write lock.*commit\(\)"}

    delete_and_dawdle(session)
    installation.sql("insert into own values ('other')")  # another writer gets its turn
    for use in lambda: insert(session, "half"), lambda: insert(session, "again"), session.commit:
        with pytest.raises(**too_long):
            use()
    session.rollback()

    for unused_again in Session(), session:
        with pytest.raises(**too_long) as raised, tied_up():
            delete_and_dawdle(unused_again)
        assert "sqlalchemy" not in users_traceback(raised.value)
    assert installation.words() == ["kept", "other"]


@on_sqlite
def test_sqlite_takes_no_lock_for_a_pragma_and_does_not_go_on_after_undoing(installation, session):
    session.execute("pragma table_info(own)")
    assert not session.connection().connection.dbapi_connection.line._transaction

    assert session.execute("insert into own select pool from slot_pool").rowcount == 1
    with pytest.raises(sa.exc.IntegrityError):
        session.execute("insert or rollback into own values ('default_pool')")
    with pytest.raises(AirflowException, match="undid a session's transaction"):
        insert(session, "half")
    assert installation.words() == []


@on_sqlite
def test_the_end_of_a_task_commits_its_own_session_and_after_a_failure_only_a_heartbeat(
    installation, session
):
    from airflow.settings import Session
    from airflow.utils.session import create_session

    with tied_up():
        insert(Session(), "a")
        with tied_up():  # such as the import of another file
            pass
        assert installation.words() == []
        insert(Session(), "b")
    with tied_up():
        insert(session, "not the thread's")
    with suppress(KeyError), tied_up():
        insert(Session(), "beat")
        raise KeyError
    with suppress(KeyError), tied_up(), create_session() as managed:
        insert(managed, "managed")
        raise KeyError
    with suppress(KeyError), tied_up():
        Session().execute("delete from own")
        raise KeyError
    with suppress(KeyError), tied_up():
        insert(Session(), "one")
        insert(Session(), "two of three")
        raise KeyError
    assert installation.words() == ["a", "b", "beat"]

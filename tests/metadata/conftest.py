import pytest

from tradewind import compat
from tradewind.compat.borrowed.sessions import Session
from tradewind.protocol.runtime import use_runtime
from tradewind.sdk import loose_ends
from tradewind.store import requests, schema
from tradewind.store.database import Database


class Installation:
    """This process as DAG code, with nothing else running."""

    def __init__(self, url, monkeypatch):
        self.database, self._monkeypatch = Database(url), monkeypatch
        self.configure("database", "sql_alchemy_conn", url)

    def configure(self, section, key, value):
        self._monkeypatch.setenv(f"TRADEWIND__{section}__{key}".upper(), str(value))

    def allow(self, access):
        self.configure("core", "task_database_access", access)

    def ask(self, request):
        return requests.answer(self.database, request)

    def sql(self, statement):
        with self.database.write() as connection:
            result = connection.exec_driver_sql(statement)
            return result.scalars().all() if result.returns_rows else None

    def words(self):
        with self.database.read() as connection:
            return sorted(connection.exec_driver_sql("select word from own").scalars())


@pytest.fixture
def installation(database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    compat.install()
    made = Installation(database_url, monkeypatch)
    schema.migrate(made.database)
    engine = "engine = InnoDB" if made.database.kind == "mysql" else ""
    made.sql(f"create table own (word varchar(20) primary key) {engine}")
    with use_runtime(made):
        yield made
        with loose_ends.tied_up():
            Session.remove()  # it is bound to this test's database
    made.database.close()


@pytest.fixture
def session(installation):
    from airflow.utils.session import create_session

    with create_session(scoped=False) as opened:
        yield opened
        opened.rollback()

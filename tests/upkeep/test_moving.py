"""`db move`."""

from contextlib import closing

import pytest
import sqlalchemy as sa
from support.home import on_postgresql, on_servers
from support.past import Past

from tradewind.model.errors import TradewindError
from tradewind.operations.upkeep import moving
from tradewind.store import leases, schema, tables, transfer
from tradewind.store.database import Database


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    monkeypatch.setenv("TRADEWIND__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{tmp_path}/old.db")
    with closing(schema.open_database()) as database:
        past = Past(database)
        past.parse()
        past.run(1, tasks=["t", "T", "t ", "🙂"], scope=("t",), error="a\tb\\N\n")
        yield database


def rows_of(database):
    with database.read() as connection:
        return {
            table.name: set(connection.execute(sa.select(table)))
            for table in transfer.every_table()
            if table is not tables.audit
        }


@on_servers
def test_a_move_that_was_cut_off_is_made_again_and_ids_never_go_back(source, database_url, server):
    def interrupt(table, _rows):
        if table == "tw_task":
            raise KeyboardInterrupt

    held = leases.acquire(source, "leader of main")
    with pytest.raises(TradewindError, match="Stop all services"):
        moving.move(database_url, interrupt)
    leases.release(source, held)
    with pytest.raises(KeyboardInterrupt):
        moving.move(database_url, interrupt)
    schema.open_database().close()

    moving.move(database_url, lambda *_: None)

    with closing(Database(database_url)) as target:
        assert rows_of(target) == rows_of(source)
        assert leases.acquire(target, "leader of main").epoch > held.epoch
    with pytest.raises(TradewindError, match="has moved to"):
        schema.open_database()
    with pytest.raises(TradewindError, match="has moved to"):
        moving.move(server.new_database(), lambda *_: None)
    schema.forwarding_note(source).unlink()
    with pytest.raises(TradewindError, match="Name an empty database"):
        moving.move(database_url, interrupt)


@on_servers
def test_a_row_that_does_not_arrive_as_it_was_undoes_the_move(source, database_url):
    with source.write() as connection:  # SQLite keeps to no length, and a server may drop spaces
        connection.execute(tables.run.update().values(run_id="r" + " " * 300))

    with pytest.raises(TradewindError, match="tw_run"):
        moving.move(database_url, lambda *_: None)

    with closing(Database(database_url)) as target:
        assert not any(rows_of(target).values())


@on_postgresql
def test_a_database_that_is_somebody_elses_is_not_moved_into(source, database_url):
    with closing(Database(database_url)) as target:
        with target.write() as connection:
            connection.exec_driver_sql("CREATE TABLE ledger (id INTEGER)")
        with pytest.raises(TradewindError, match="such as ledger"):
            moving.move(database_url, lambda *_: None)
        assert schema.revision_of(target) is None


def test_an_installation_goes_on_from_where_it_was_on_the_server(sqlite_home, postgres):
    home, url = sqlite_home, postgres.new_database()
    home.write('dag = DAG("d")')
    home.call("variables", "set", "rate", "7")
    home.trigger("d", "--run-id", "before")
    home.sql("CREATE TABLE healthcheck (beat INTEGER)")
    home.sql("CREATE VIEW beats AS SELECT * FROM healthcheck")

    said = home.call("db", "move", "--to", url).stderr

    assert "tw_run" in said and "stay behind: beats, healthcheck." in said

    home.configure("database", sql_alchemy_conn=url)
    home.trigger("d", "--run-id", "after")
    assert [row["run_id"] for row in home.rows("dags", "list-runs", "d")] == ["after", "before"]
    assert home.call("variables", "get", "rate").stdout == "7\n"
    assert "is for SQLite" in home.refusal("db", "backup", home.path / "backup")

"""The steps that later releases will use, in a second migration that only these tests have."""

import itertools
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from support.home import on_postgresql, on_servers
from support.past import AWKWARD, Past
from support.waiting import wait_for

from tradewind.model.errors import TradewindError
from tradewind.store import schema, tables
from tradewind.store.database import Database
from tradewind.store.migrations import runner
from tradewind.store.migrations.steps import AddColumn, AddIndex, CreateTable


def second():
    key = sa.Column("id", sa.Integer, primary_key=True, autoincrement=False)
    yield CreateTable("tw_cost", key, sa.Column("at", sa.Double), sa.Index("tw_cost_at", "at"))
    yield AddColumn("tw_xcom", "cost", sa.Double())
    yield AddIndex("tw_xcom", "tw_xcom_cost", "cost", "run")


NEXT_RELEASE = {**runner.MIGRATIONS, "9000": second}
WHERE_XCOMS_LIE = {
    "sqlite": "SELECT rootpage FROM sqlite_master WHERE name = 'tw_xcom'",
    "postgresql": "SELECT pg_relation_filenode('tw_xcom')",
}


def place_of_xcoms(database, request):
    """A table that is rewritten gets another."""
    if database.kind == "mysql":
        view = "innodb_tables" if request.config.getoption("--mysqld") else "innodb_sys_tables"
        this = f"name = '{database.url.database}/tw_xcom'"
        query = f"SELECT table_id FROM information_schema.{view} WHERE {this}"
        return request.getfixturevalue("mariadb").sql(query)[0]
    with database.read() as connection:
        return connection.exec_driver_sql(WHERE_XCOMS_LIE[database.kind]).scalar_one()


def assert_is_migrated(database):
    assert not schema.migrate(database, NEXT_RELEASE)
    database.close()  # SQLite describes the schema as each connection last saw it
    with database.read() as connection:
        found = sa.inspect(connection)
        indexes = [i["name"] for table in ("tw_cost", "tw_xcom") for i in found.get_indexes(table)]
        assert indexes == ["tw_cost_at", "tw_xcom_cost"]
        assert found.get_columns("tw_xcom")[-1]["name"] == "cost"
        if database.kind == "postgresql":
            assert not connection.scalar(sa.text("SELECT 1 FROM pg_index WHERE NOT indisvalid"))


def migrate_until_killed(url, after):
    def count(_connection, _cursor, statement, *_):
        if statement.lstrip().startswith(("CREATE", "ALTER", "UPDATE")) and next(left) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    left = itertools.count(after, -1)
    sa.event.listen(sa.Engine, "after_cursor_execute", count)
    schema.migrate(Database(url), NEXT_RELEASE)


def test_the_revision_that_services_ask_for_is_that_of_the_last_migration():
    assert max(runner.MIGRATIONS) == schema.REVISION


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("after", range(5))
def test_a_migration_killed_after_any_change_is_completed_and_rewrites_nothing(
    database, database_url, request, after
):
    (past := Past(database)).run(1)
    place = place_of_xcoms(database, request)
    database.close()
    forks = multiprocessing.get_context("fork")
    (process := forks.Process(target=migrate_until_killed, args=(database_url, after))).start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    past.run(2)  # the last release's services go on meanwhile

    schema.migrate(database, NEXT_RELEASE)

    assert_is_migrated(database)
    assert place_of_xcoms(database, request) == place
    assert past.values(tables.xcom.c.value) == [AWKWARD] * 2


def test_of_services_that_start_at_once_one_migrates_and_the_last_release_is_refused(database):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: schema.migrate(database, NEXT_RELEASE), range(3)))

    assert_is_migrated(database)
    with pytest.raises(TradewindError, match=r"later release \(schema 9000"):
        schema.migrate(database)


@on_servers
def test_a_step_that_meets_a_long_transaction_lets_other_work_pass(database, caplog):
    with ThreadPoolExecutor() as threads:
        with database.read() as report:
            report.execute(sa.select(tables.xcom)).all()
            migration = threads.submit(schema.migrate, database, NEXT_RELEASE)
            wait_for(lambda: "a long transaction" in caplog.text)
            Past(database).run(1)
        assert migration.result()

    assert_is_migrated(database)


@on_postgresql
def test_an_index_that_was_left_half_built_is_built_again(database):
    with database.write() as connection:
        connection.exec_driver_sql(
            "CREATE INDEX tw_xcom_cost ON tw_xcom (run); "
            "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'tw_xcom_cost'::regclass"
        )
    schema.migrate(database, NEXT_RELEASE)
    assert_is_migrated(database)


@on_postgresql
def test_a_later_step_that_must_fail_is_found_before_the_first_is_made(database, postgres):
    url = database.url.set(username=f"guest_of_{database.url.database}", port=postgres.port)
    with database.write() as connection:
        connection.exec_driver_sql(
            f"CREATE ROLE {url.username} LOGIN; GRANT ALL ON SCHEMA public TO {url.username}; "
            f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {url.username}"
        )

    refused = pytest.raises(TradewindError, match="does not own tw_xcom")
    with closing(Database(url.render_as_string())) as guest, refused:
        schema.migrate(guest, NEXT_RELEASE)

    with database.read() as connection:
        assert not sa.inspect(connection).has_table("tw_cost")


def test_a_dry_run_names_the_steps_and_makes_none(home):
    assert "create table tw_run\n" in home.call("db", "migrate", "--dry-run").stdout
    assert schema.revision_of(home.database) is None

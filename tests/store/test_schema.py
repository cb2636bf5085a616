from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tradewind.model.errors import TradewindError
from tradewind.store import schema, tables
from tradewind.store.database import Database


def test_the_migrations_arrive_at_the_declared_tables(database):
    def differs(context, _found_column, _declared_column, found, declared):
        longer = {"BLOB": "LONGBLOB", "TEXT": "LONGTEXT", "DATETIME": "DATETIME(6)"}
        if database.kind == "mysql" and (wanted := longer.get(declared.compile(context.dialect))):
            return found.compile(context.dialect).split()[0] != wanted  # a collation may follow
        return None  # Alembic's own comparison

    with database.read() as connection:
        options = {"version_table": "tw_schema", "compare_type": differs}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []


def test_two_commands_can_migrate_one_database_at_once(home):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: home.call("db", "migrate"), range(2)))
    assert not schema.migrate(home.database)


def test_a_database_of_airflows_is_never_written_to(empty):
    with empty.write() as connection:
        for table in ("dag_run", "task_instance"):
            connection.exec_driver_sql(f"CREATE TABLE {table} (id INTEGER)")

    with pytest.raises(TradewindError, match="holds Airflow's own tables"):
        schema.migrate(empty)
    with empty.read() as connection:
        assert len(sa.inspect(connection).get_table_names()) == 2


def test_a_database_of_a_later_release_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE tw_schema SET version_num = '9999'")
    with pytest.raises(TradewindError, match="Upgrade Tradewind"):
        schema.migrate(database)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (path := tmp_path / "notes.txt").write_text("not a database\n" * 100)
    with pytest.raises(TradewindError, match=r"notes\.txt: file is not a database"):
        schema.migrate(Database(f"sqlite:///{path}"))


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("nonsense", "is not a database URL"),
        ("sqlite://", "names no file"),
        ("oracle://h", "oracle"),
        ("mariadb://h", "names no database"),
    ],
)
def test_an_unusable_url_is_explained(url, says):
    with pytest.raises(TradewindError, match=says):
        Database(url)


def test_a_password_is_never_shown():
    assert str(Database("postgres://me:secret@127.0.0.1/db")) == "postgresql://me:***@127.0.0.1/db"

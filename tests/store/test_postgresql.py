"""What is peculiar to PostgreSQL."""

from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from support.home import on_postgresql

from tradewind.model.errors import TradewindError
from tradewind.store import schema
from tradewind.store.airflow.source import Source
from tradewind.store.database import Database
from tradewind.store.statements import Statement

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
ONE = Statement(sa.select(sa.literal_column("1")))


@on_postgresql
def test_the_loss_of_prepared_statements_spoils_no_commit_and_no_connection(empty):
    def step():
        with empty.step() as connection:
            return ONE.rows(connection)

    step()
    with empty.write() as connection:
        connection.exec_driver_sql("CREATE TABLE own ()")
        for _ in range(9):  # so the driver prepares it, and drops all such after the ALTER
            connection.exec_driver_sql("SELECT * FROM own")
        connection.exec_driver_sql("ALTER TABLE own ADD COLUMN cost INTEGER")

    with suppress(sa.exc.ProgrammingError):
        step()
    assert step() == [[1]]
    with empty.read() as connection:
        assert connection.exec_driver_sql("SELECT cost FROM own").all() == []


@on_postgresql
def test_a_commit_after_an_error_that_was_passed_over_does_not_seem_to_succeed(empty):
    with pytest.raises(sa.exc.DBAPIError, match="was undone"), empty.write() as connection:
        Statement(sa.text("SELECT 1 / 0")).send(connection, {})
        with suppress(sa.exc.DataError):
            connection.exec_driver_sql("SELECT 1")


def test_a_sessions_defaults_for_text_and_dates_do_not_matter(postgres):
    url = postgres.new_database()
    defaults = "client_encoding = LATIN1", "DateStyle = German"
    postgres.sql(*(f"ALTER DATABASE {url.rpartition('/')[2]} SET {each}" for each in defaults))

    with closing(Database(url)) as database, database.read() as connection:
        query = sa.select(sa.literal("🌊"), sa.literal(NOON, sa.DateTime(timezone=True)))
        assert connection.execute(query).one() == ("🌊", NOON)


def test_a_database_that_is_not_in_unicode_is_refused_but_can_be_imported_from(postgres):
    url = postgres.new_database("ENCODING SQL_ASCII TEMPLATE template0")

    refused = pytest.raises(TradewindError, match=r"its encoding is SQL_ASCII.*ENCODING UTF8")
    with closing(Database(url)) as database, refused:
        schema.migrate(database)
    with pytest.raises(TradewindError, match="has none of Airflow's tables"):
        Source(url)

"""What is peculiar to MariaDB and MySQL."""

import pytest
import sqlalchemy as sa
from support.home import on_mariadb

from tradewind.model.errors import TradewindError
from tradewind.store import schema, tables
from tradewind.store.backends.mysql import product_of
from tradewind.store.database import Database


@pytest.mark.parametrize(
    "scheme", ["mysql", "mariadb", "mysql+mysqldb", "mariadb+mariadbconnector"]
)
def test_each_spelling_of_the_url_connects_in_full_unicode(mariadb, scheme):
    url = mariadb.new_database().replace("mysql", scheme, 1) + "&charset=utf8"
    with Database(url).read() as connection:
        assert connection.scalar(sa.select(sa.func.char_length("🙂"))) == 1


def test_an_option_of_another_driver_is_refused_by_name(mariadb):
    with pytest.raises(TradewindError, match="does not know: ssl_mode"):
        schema.migrate(Database(mariadb.new_database() + "&ssl_mode=REQUIRED"))


@pytest.mark.parametrize(
    ("old", "new", "cure"),
    [
        ("5.5.5-10.5.27-MariaDB-log", "5.5.5-10.6.0-MariaDB", "10.6.0"),
        ("5.7.44", "8.4.2", "8.0.17"),
    ],
)
def test_a_server_that_is_too_old_is_refused(old, new, cure):
    with pytest.raises(TradewindError, match=f"is {product_of(new)} .* Upgrade it to {cure}"):
        product_of(old)


@on_mariadb
@pytest.mark.parametrize(
    "step", ["CREATE TABLE tw_lease", "INDEX tw_lease_name", "CREATE TABLE tw_xcom", "INSERT INTO"]
)
def test_a_migration_that_was_cut_short_is_completed(empty, step):
    def interrupt(_connection, _cursor, statement, *_):
        if step in statement:
            raise InterruptedError

    sa.event.listen(sa.Engine, "before_cursor_execute", interrupt)
    try:
        with pytest.raises(InterruptedError):
            schema.migrate(empty)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", interrupt)

    assert schema.migrate(empty) and not schema.migrate(empty)
    with empty.read() as connection:
        for table in tables.metadata.tables.values():
            found = sa.inspect(connection).get_indexes(table.name)
            assert {each["name"] for each in found} == {each.name for each in table.indexes}

"""More time for a transaction that stores much.

Without it, a large result on a busy server could miss the deadline at every try, and hold up all
the results behind it.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

_BYTES_A_SECOND = 2**20
_WORTH_ASKING = 4  # seconds


def allow_for(connection: Connection, values: Iterable[object]) -> None:
    seconds = sum(len(each) for each in values if isinstance(each, bytes)) // _BYTES_A_SECOND
    if seconds >= _WORTH_ASKING and connection.dialect.name != "sqlite":
        link: Any = connection.connection.dbapi_connection
        connection.detach()  # so it is closed after this transaction, and its deadline with it
        if statement := link.extend_deadline(seconds):
            connection.exec_driver_sql(statement)

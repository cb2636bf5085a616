"""The database's clock, in seconds since 1970. Machines that disagree on the time agree on this."""

from typing import Any

import sqlalchemy as sa

_CLOCKS = {
    "sqlite": "(julianday('now') - 2440587.5) * 86400",
    "postgresql": "date_part('epoch', clock_timestamp())",
    # UNIX_TIMESTAMP(NOW()) goes through the session's zone, in which an hour may come twice.
    "mysql": "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) / 1e6",
}


def clock(dialect: str) -> sa.ColumnElement[Any]:
    return sa.literal_column(f"({_CLOCKS[dialect]})", sa.Double)

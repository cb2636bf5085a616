"""The database's clock, in seconds since 1970. Machines that disagree on the time agree on this."""

from typing import Any

import sqlalchemy as sa

_CLOCKS = {
    "sqlite": "(julianday('now') - 2440587.5) * 86400",
    "postgresql": "date_part('epoch', clock_timestamp())",
}


def clock(dialect: str) -> sa.ColumnElement[Any]:
    return sa.literal_column(f"({_CLOCKS[dialect]})", sa.Double)

"""How each kind of database is connected to. A driver is imported only for its own kind.

No backend's driver opens a transaction by itself: `Database` sends `Backend.opening` first.
"""

from enum import Enum, auto
from importlib import import_module
from typing import Any, Protocol, cast

import sqlalchemy as sa

from tradewind.model.errors import TradewindError

CONNECT_TIMEOUT = 5
# For how long a client may be silent in a transaction before the server takes its locks away.
FROZEN_AFTER = 7

_DRIVERS = {
    "postgresql": ("PostgreSQL", "postgres", "'psycopg[binary]'"),
    "mysql": ("MariaDB or MySQL", "mysql", "pymysql"),
}


class Access(Enum):
    WRITE = auto()
    STEP = auto()  # a write that is made many times a second, and finds all by an index
    READ = auto()  # sees every commit, so a router must not send it to a replica
    LIST = auto()  # may lag

    @property
    def writes(self) -> bool:
        return self in (Access.WRITE, Access.STEP)


class Backend(Protocol):
    """`deadline` is the seconds for which a server may be silent. A migration has none."""

    def engine(self, url: sa.URL, deadline: int | None) -> sa.Engine: ...

    def opening(self, access: Access, deadline: int | None) -> str: ...


def backend_of(url: sa.URL) -> Backend:
    name = url.get_backend_name()
    try:
        return cast(Backend, import_module(f"{__name__}.{name}"))
    except ImportError:
        if name not in _DRIVERS:
            raise
        product, extra, package = _DRIVERS[name]
        raise TradewindError(
            f"{product} needs its driver. Install Tradewind with the `{extra}` extra, or run: "
            f"pip install {package}"
        ) from None


def server_engine(url: sa.URL, deadline: int | None, **connect_args: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        connect_args=connect_args,
        hide_parameters=True,
        pool_timeout=deadline or CONNECT_TIMEOUT,
        pool_use_lifo=True,  # the connection used last is the likeliest to be alive
        pool_reset_on_return=None,  # a round trip, after a transaction that has already ended
    )


def server_deadline(deadline: int) -> float:
    """The server gives up just before we do, or it would go on working, and locking, for nobody."""
    return deadline - 0.5

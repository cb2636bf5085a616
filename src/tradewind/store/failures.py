"""What a database's error means: try again at once, try again later, or never."""

import sqlalchemy as sa

from tradewind.config import settings
from tradewind.model.errors import TradewindError

# The codes of MariaDB and MySQL are numbers, and the others' are text.
_CONFLICTS = {"40001", "40P01", "55P03", 1020, 1205, 1213, 3101}
_READ_ONLY = {"25006", 1290, 1792, 1836, "SQLITE_READONLY"}
_FULL = {"53100", 3, 28, 1021, 1030, 1114, "SQLITE_FULL", "SQLITE_IOERR_WRITE"}
_GOING_AWAY = {1047, 1053}
_TOO_SLOW = {"57014", 1969, 3024, "SQLITE_INTERRUPT"}
# The drivers call these operational, but they are about a value, and waiting cures none.
_BAD_VALUES = {"54000", "54001", 1118, 1267, 1271, 1292, 1300, 1301, 1690, 3854, 3988}
_PASSING = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
    TimeoutError,
)


class Unavailable(TradewindError):
    """The database did not do it, or did not say so. Trying again may work."""


class Conflict(Unavailable):
    """The transaction lost to another, and none of it was stored."""


class Unwritable(Unavailable):
    """The database answers, but is full or read-only."""


def as_unavailable(error: Exception, database: str) -> Unavailable | None:
    original = getattr(error, "orig", None) or error
    code = _code(original)
    if not (isinstance(error, _PASSING) or code in _FULL) or code in _BAD_VALUES:
        return None
    said = original.args[-1] if isinstance(code, int) else original
    cause = str(said).strip().partition("\n")[0].rstrip(".")
    if code in _CONFLICTS:
        return Conflict(f"The database {database} undid a transaction that met another: {cause}")
    if code in _TOO_SLOW:
        cause += f" (see {settings.STATEMENT_TIMEOUT})"
    kind = Unwritable if code in _FULL | _READ_ONLY else Unavailable
    return kind(f"The database {database} is unavailable: {cause}")


def calls_for_reconnecting(original: BaseException) -> bool:
    """After a failover the address leads to the new primary, but open connections do not."""
    return _code(original) in _READ_ONLY | _GOING_AWAY


def of_driver(connection: sa.Connection, error: Exception, *, is_closed: bool = False) -> Exception:
    """Do for an error that SQLAlchemy has not seen what it would, and give what it would raise."""
    if is_lost := is_closed or calls_for_reconnecting(error):
        connection.invalidate(error)
        connection.engine.dispose()
    base = connection.dialect.loaded_dbapi.Error
    return sa.exc.DBAPIError.instance(None, None, error, base, connection_invalidated=is_lost)


def is_read_only(original: BaseException) -> bool:
    return _code(original) in _READ_ONLY


def is_too_slow(original: BaseException) -> bool:
    return _code(original) in _TOO_SLOW


def _code(original: BaseException) -> str | int | None:
    if original.args and isinstance(original.args[0], int):
        return original.args[0]
    return getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorname", None)

"""Reading a database's URL, in Airflow's spellings too."""

from pathlib import Path

import sqlalchemy as sa

from tradewind.config.setting import Setting
from tradewind.model.errors import TradewindError

_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mariadb": "mysql+pymysql",
    "mysql": "mysql+pymysql",
}


def parse(text: str, setting: Setting[str] | str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise TradewindError(
            f"{setting} is not a database URL. Write it as sqlite:////path/to/file.db, "
            "postgresql://user:password@host/database or mysql://user:password@host/database."
        ) from None
    if (kind := url.get_backend_name().lower()) not in _DRIVERS:
        raise TradewindError(
            f"{setting} names a {kind} database. Use SQLite, PostgreSQL, MariaDB or MySQL."
        )
    url = url.set(drivername=_DRIVERS[kind])
    if url.get_backend_name() == "mysql" and not url.database:
        raise TradewindError(
            f"{setting} names no database. Write it as {kind}://user:password@host/database."
        )
    if kind != "sqlite":
        return url
    if not url.database or url.database == ":memory:":
        raise TradewindError(
            f"{setting} names no file, and several processes must share the "
            "database. Write it as sqlite:////path/to/file.db."
        )
    return url.set(database=str(Path(url.database).expanduser().absolute()))


def shown(url: sa.URL) -> str:
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)

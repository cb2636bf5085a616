"""A throwaway installation, which takes whatever importing the files would write."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet

from tradewind.config import settings, sources
from tradewind.config.setting import Setting
from tradewind.operations.checking.holdings import Holdings
from tradewind.store import schema, vault
from tradewind.store.database import Database


@contextmanager
def set_up(dags_folder: Path, held: Holdings) -> Iterator[Database]:
    """This process and its children are in it. The home is still the user's, to be read."""
    with tempfile.TemporaryDirectory(prefix="tradewind-check-") as scratch:
        variables = {
            sources.SCRATCH: scratch,
            "PYTHONDONTWRITEBYTECODE": "1",
            _variable(settings.DAGS_FOLDER): str(dags_folder),
            _variable(settings.LOG_FOLDER): f"{scratch}/logs",
            _variable(settings.DATABASE_URL): f"sqlite:///{scratch}/tradewind.db",
            # It is in no file, so the copies of the secrets are of no use once this process ends.
            _variable(settings.FERNET_KEY): Fernet.generate_key().decode(),
        }
        idle = settings.BUNDLES, settings.REPLICA_URL, settings.STATSD_ON
        with _environment(variables), without(idle), closing(Database()) as database:
            schema.migrate(database)
            with database.write() as connection:
                vault.put_variables(connection, held.variables.values())
                vault.put_connections(connection, held.connections)
            yield database


def without(unwanted: Iterable[Setting[Any]]) -> AbstractContextManager[None]:
    """These have their defaults meanwhile."""
    names = (_variable(each) + suffix.upper() for each in unwanted for suffix in each.suffixes)
    return _environment(dict.fromkeys(names, ""))


def _variable(setting: Setting[Any]) -> str:
    return f"TRADEWIND__{setting.section}__{setting.key}".upper()


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)

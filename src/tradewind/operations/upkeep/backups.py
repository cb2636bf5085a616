"""Backing up the SQLite database."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from tradewind.config import settings
from tradewind.model.errors import Clash, NotFound, TradewindError
from tradewind.operations.upkeep import embedded
from tradewind.store import disk, keys, schema, snapshots


def back_up(target: Path) -> None:
    """Of any schema, as it may be wanted before a migration. The file is whole, or not there."""
    with closing(embedded.configured("backup")) as database:
        embedded.check_exists(database)
        schema.refuse_if_moved(database)
    if os.path.lexists(target):
        raise Clash(f"{target} exists, and a backup replaces nothing. Name a new file.")
    if not target.parent.is_dir():
        raise NotFound(f"There is no folder {target.parent}. Create it first.")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
        snapshots.copy(embedded.file_of(database), draft := Path(folder, "draft"))
        with closing(embedded.at(draft)) as copy, copy.read() as connection:
            if not sa.inspect(connection).has_table(schema.VERSION_TABLE):
                raise TradewindError(
                    f"{database} has no Tradewind tables. Check {settings.DATABASE_URL}."
                )
        draft.rename(target)
    disk.sync(target.parent)


def key_in_words() -> str:
    return str(settings.FERNET_KEY if settings.FERNET_KEY.is_given() else keys.file())

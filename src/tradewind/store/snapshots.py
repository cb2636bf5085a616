"""Copying and replacing a SQLite database as a file."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tradewind.model.errors import Clash, TradewindError
from tradewind.store.backends.sqlite import LOCK_TIMEOUT
from tradewind.store.disk import sync

# SQLite's file format sets these bytes apart. In WAL mode, each connection holds a lock in them.
_LOCK_BYTES = 512, 2**30


def copy(source: Path, target: Path) -> None:
    """As it is at one moment, with no free pages. Writers go on meanwhile."""
    os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    address = f"{source.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=LOCK_TIMEOUT)) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
        with closing(sqlite3.connect(target)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        cure = "If it is damaged, use an earlier backup."
        if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            cure = "Make room there, or check the disks."
        raise TradewindError(
            f"Cannot copy {source} to {target.parent.parent}: {error}. {cure}"
        ) from None
    if verdict != "ok":
        raise TradewindError(f"{source} is damaged: {verdict}. Use an earlier backup.")
    sync(target)


def use_wal(file: Path) -> None:
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def replace(file: Path, new: Path, kept: Path) -> None:
    """At every moment one of the two is whole under the name. The old one is left in `kept`."""
    with closing(sqlite3.connect(new)) as connection:  # its WAL does not come along
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    sync(new)
    companions = [Path(f"{file}{end}") for end in ("-wal", "-journal", "-shm")]
    with _unopened(file):
        for each in filter(Path.exists, [file, *companions]):
            kept.mkdir(mode=0o700, exist_ok=True)
            os.link(each, kept / each.name)
            sync(kept)
        for each in companions:  # SQLite would apply them to the new file
            each.unlink(missing_ok=True)
        new.replace(file)
    sync(file.parent)


@contextmanager
def _unopened(file: Path) -> Iterator[None]:
    """Works on a file that is too damaged for SQLite to open."""
    if not file.exists():
        yield
        return
    with file.open("r+b") as held:
        try:
            fcntl.lockf(held, fcntl.LOCK_EX | fcntl.LOCK_NB, *_LOCK_BYTES)
        except (BlockingIOError, PermissionError):
            raise Clash(f"Another process has {file} open. Stop it, and try again.") from None
        yield

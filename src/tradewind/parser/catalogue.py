"""Bringing what is stored of a file in line with what is on disk."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.bundles.locating import locate
from tradewind.config import settings
from tradewind.loader import footprints
from tradewind.model.code import Provenance
from tradewind.model.spec import ImportProblem
from tradewind.parser import discovery
from tradewind.parser.importer import Importer
from tradewind.parser.inventory import Inventory, Stock
from tradewind.parser.messages import Examination, Parsed
from tradewind.processes.pacer import Pacer
from tradewind.store import fetches, files
from tradewind.store.database import Database
from tradewind.store.hints import Hint

LEASE = "parser"


class Reading(NamedTuple):
    path: str
    source: bytes
    parsed: Parsed
    seconds: float = 0  # that the import took


class Reader:
    def __init__(self, database: Database, examination: Examination | None = None) -> None:
        self._importer, self._examination = Importer(database), examination
        self._pacer = Pacer(settings.PARSING_PROCESSES.get())

    async def read(self, path: str, *, is_urgent: bool = False) -> Reading:
        async with self._pacer.turn(group=is_urgent):
            try:
                source = await asyncio.to_thread(discovery.read, Path(path))
            except OSError as error:
                problem = ImportProblem(f"It cannot be read: {error.strerror}.")
                return Reading(path, b"", Parsed(problems=[problem]))
            began = time.monotonic()
            parsed = await self._importer.parse(Path(path), source, None, self._examination)
            return Reading(path, source, parsed, time.monotonic() - began)

    def close(self) -> None:
        self._importer.close()


def record(database: Database, reading: Reading) -> files.Recorded | None:
    """None if its bundle has moved on to another commit, from which it would roll DAGs back.

    The caller wakes the scheduler.
    """
    place = locate(Path(reading.path))
    fileloc, provenance = (str(place.fileloc), place.provenance) if place else (reading.path, None)
    read = [*reading.parsed.inputs.files]
    if reading.parsed.problems:  # its last good version runs on, and reads what it did
        with database.read() as connection:
            read += map(str, footprints.paths_in(files.footprint_of(connection, fileloc)))
    footprint = footprints.of(reading.path, read)

    def store(parsed: Parsed) -> files.Recorded | None:
        specs = [replace(spec, fileloc=fileloc, provenance=provenance) for spec in parsed.specs]
        found = fileloc, reading.source, specs, parsed.problems, datetime.now(UTC)
        return database.transact(
            lambda c: (
                None
                if _is_superseded(c, provenance)
                else files.record(c, *found, footprint, provenance)
            )
        )

    try:
        recorded = store(reading.parsed)
    except sa.exc.IntegrityError:  # a command that parses has stored the same thing first
        recorded = store(reading.parsed)
    except sa.exc.DataError as error:
        recorded = store(Parsed(problems=[ImportProblem(f"The database refused it: {error.orig}")]))
    return recorded


def _is_superseded(connection: sa.Connection, provenance: Provenance | None) -> bool:
    if not provenance or not provenance.commit:
        return False
    return provenance.commit != fetches.hold_commit(connection, provenance.bundle)


def note_missing(database: Database, stock: Stock) -> list[files.StoredFile]:
    """Mark the files that have gone, forget those long gone, and return all that remain."""
    now, grace = datetime.now(UTC), timedelta(seconds=settings.MISSING_FILE_GRACE.get())
    with database.read() as connection:
        stored = files.every(connection)
    gone = [file for file in stored if stock.lacks(file.path, file.provenance)]
    if not (news := [f for f in gone if not f.missing_since or f.missing_since + grace <= now]):
        return stored
    with database.write() as connection:
        for file in news:
            if (file.missing_since or now) + grace <= now:
                files.forget(connection, file.path)
            else:
                files.mark_missing(connection, file.path, now)
        stored = files.every(connection)
    Hint(database, "scheduler").send()
    return stored


def refresh(database: Database, wanted: Callable[[files.StoredFile], bool]) -> list[str]:
    """Parse the files that have changed, and any others that are wanted. Returns warnings."""
    stock = Inventory(database).take()
    stored = {file.path: file for file in note_missing(database, stock)}
    paths = [
        copy.path
        for name, copy in stock.files.items()
        if not (file := stored.get(name))
        or not file.is_at(copy.digest, copy.provenance)
        or wanted(file)
    ]
    # In order, so that the same file always keeps a repeated id. Then those that were refused an
    # id once more, as a later file may have given it up.
    outcomes = [(reading, record(database, reading)) for reading in read_all(database, paths)]
    for reading, recorded in outcomes:
        if recorded and recorded.problems != reading.parsed.problems:
            record(database, reading)
    if outcomes:
        Hint(database, "scheduler").send()
    return stock.warnings


def read_all(
    database: Database, paths: Collection[str], examination: Examination | None = None
) -> list[Reading]:
    async def read() -> list[Reading]:
        with closing(Reader(database, examination)) as reader:
            return await asyncio.gather(*map(reader.read, paths))

    return asyncio.run(read()) if paths else []

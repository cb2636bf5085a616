"""The DAG folder: parsing it when no parser is doing so, and what is wrong with it."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tradewind.bundles import declarations
from tradewind.bundles.folders import await_folder
from tradewind.bundles.locating import folder_of, locate, on_disk
from tradewind.config import settings
from tradewind.model.errors import NotFound, TradewindError, did_you_mean
from tradewind.model.records import RunRecord
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.operations import callers
from tradewind.parser import catalogue, tracking
from tradewind.parser.discovery import Surveyor
from tradewind.parser.inventory import Inventory
from tradewind.store import dags, files, leases, requests, revisions
from tradewind.store.database import Database

_TIME_FOR_THE_PARSER = 10.0

log = logging.getLogger(__name__)


class Definition(NamedTuple):
    """A DAG, with the file that defines it."""

    spec: DagSpec
    path: str
    source: bytes
    folder: str | None  # of its bundle


def catch_up(database: Database, *, wait: bool = False) -> None:
    """Parse what has changed. If a parser is running, leave it to that, or `wait` for it."""
    if callers.is_remote():  # a server's machine may have no DAG folder, or an old one
        return
    with database.read() as connection:
        parser = leases.holder(connection, catalogue.LEASE)
    if not parser:
        tracking.fetch_now(database, only_if_due=True)
        _warn(catalogue.refresh(database, _may_be_mended))
    elif wait:
        _await_parser(database)


def parse_all(database: Database) -> list[str]:
    """Returns the bundles that could not be brought up to date first."""
    behind = tracking.fetch_now(database, only_if_due=False)
    _warn(catalogue.refresh(database, lambda _: True))
    return behind


def problems(database: Database) -> list[tuple[str, ImportProblem]]:
    with database.read() as connection:
        # A missing file is no trouble if its DAGs have moved to another.
        stored = [
            file
            for file in files.every(connection)
            if not file.missing_since or files.dags_in(connection, file.path)
        ]
    found = []
    for file in stored:
        if file.missing_since:
            message = (
                f"It has been missing, or ignored, since {file.missing_since:%F %T} UTC. Its DAGs "
                f"get no scheduled runs, and leave the list after {settings.MISSING_FILE_GRACE}."
            )
            found.append((file.path, ImportProblem(message)))
        else:
            found += [(file.path, problem) for problem in file.problems]
    return found


def broken_plugins(database: Database) -> list[str]:
    folder = settings.PLUGINS_FOLDER.get()
    return [
        f"The plugin file {path}, {problem.summary()}"
        for path, problem in problems(database)
        if Path(path).is_relative_to(folder) and folder != settings.DAGS_FOLDER.get()
    ]


def definition(database: Database, dag_id: str, place: Path | None = None) -> Definition:
    """Import a DAG's file afresh. `place` is a file or folder to look in, for a DAG not stored."""
    paths = _files_in(place) if place else [_file_of(database, dag_id)]
    readings = catalogue.read_all(database, paths)
    for path, source, parsed, _ in readings:
        for spec in parsed.specs:
            if spec.dag_id == dag_id:
                _warn([f"DAG {dag_id}: {warning}" for warning in spec.warnings])
                return Definition(spec, path, source, folder_of(Path(path)))
    known = [spec.dag_id for reading in readings for spec in reading.parsed.specs]
    wrong = [(r.path, problem) for r in readings for problem in r.parsed.problems]
    raise no_such_dag(dag_id, known, wrong, place or Path(paths[0]))


def pinned_definition(database: Database, run: RunRecord) -> Definition | None:
    """The DAG at a run's commit. None for a run that is pinned to none."""
    with database.read() as connection:
        spec = revisions.spec_of(connection, run)
    if not spec or not (its := spec.provenance):
        return None
    folder = await_folder(its, partial(requests.answer, database))
    path = folder / its.file
    return Definition(spec, str(path), path.read_bytes(), str(folder))


def no_such_dag(
    dag_id: str, known: list[str], wrong: list[tuple[str, ImportProblem]], place: Path | str
) -> TradewindError:
    message = f"There is no DAG {dag_id!r} in {place}.{did_you_mean(dag_id, known)}"
    suspects = [(path, p) for path, p in wrong if p.dag_id in (None, dag_id)]
    if suspects:
        message += " It may be in a file that cannot be imported:"
        message += "".join(f"\n  {path}, {problem.summary()}" for path, problem in suspects[:5])
    if len(suspects) > 5:
        message += "\nSee the rest with `tradewind dags list-import-errors`."
    return NotFound(message)


def _file_of(database: Database, dag_id: str) -> str:
    catch_up(database, wait=True)
    with database.read() as connection:
        known = dags.ids(connection)
    if dag_id not in known:
        raise no_such_dag(dag_id, known, problems(database), declarations.in_words())
    with database.read() as connection:
        path, its = Path(dags.file_of(connection, dag_id)), dags.provenance_of(connection, dag_id)
    if its and its.commit and not locate(path):  # the parser is on another machine
        return str(await_folder(its, partial(requests.answer, database)) / its.file)
    return str(on_disk(path))


def _files_in(place: Path) -> list[str]:
    place = on_disk(place.expanduser().absolute())
    if not place.is_dir():
        return [str(place)]
    survey = Surveyor(with_plugins=place == settings.DAGS_FOLDER.get()).survey(place)
    _warn(survey.warnings)
    return list(survey.digests)


def _may_be_mended(file: files.StoredFile) -> bool:
    """By a change to something else: a module, a Variable, another file. Unless that is slow."""
    return any(not problem.timed_out for problem in file.problems)


def _await_parser(database: Database) -> None:
    deadline = time.monotonic() + _TIME_FOR_THE_PARSER
    here = {(name, c.digest, c.provenance) for name, c in Inventory(database).take().files.items()}
    while time.monotonic() < deadline:
        with database.read() as connection:
            if here <= {(f.path, f.digest, f.provenance) for f in files.every(connection)}:
                return
        time.sleep(0.05)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        log.warning("%s", warning)

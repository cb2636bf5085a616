"""Turning an error in the user's code into an `ImportProblem`."""

import traceback
from pathlib import Path

from tradewind.compat import advice
from tradewind.config import dag_folder, settings
from tradewind.config.sources import home, scratch
from tradewind.loader.checks import Rejected
from tradewind.model.errors import TradewindError
from tradewind.model.spec import ImportProblem
from tradewind.model.text import storable
from tradewind.sdk import tracebacks
from tradewind.sdk.dag import DAG


def of_dag(dag: DAG, error: Exception) -> ImportProblem:
    message = str(error) if isinstance(error, TradewindError) else tracebacks.summary(error)
    line = error.line if isinstance(error, Rejected) else None
    return ImportProblem(storable(message), line or dag._line, dag_id=dag.dag_id)


def of_file(path: str, error: BaseException, source: bytes | None = None) -> ImportProblem:
    """`source` is what was executed, if that may differ from what is on disk."""
    places = _places(error)
    if isinstance(error, SystemExit):
        message = f"The file exits, with {error.code!r}, when it is imported. Remove that call."
    elif type(error) is TradewindError and source is None:
        return ImportProblem(storable(str(error)))
    elif explanation := advice.explain(error, _read(path) if source is None else source):
        message = f"{type(error).__name__}: {explanation}"
    else:
        message = tracebacks.summary(error)
    folders = dag_folder.get(), settings.PLUGINS_FOLDER.get()
    own = tuple(f"{folder}/" for folder in (*folders, home() / "config", scratch() / "unpacked"))
    origin = next((place for place in reversed(places) if place[0].startswith(own)), None)
    if origin and origin[0] != path:
        message += f" (in {origin[0]}, line {origin[1]})"
    line = next((line for file, line in reversed(places) if file == path), None)
    return ImportProblem(storable(message), line, tracebacks.users_traceback(error))


def in_archive(problem: ImportProblem, member: Path, archive: Path) -> ImportProblem:
    """Names the member, and the archive in place of the folder that it is unpacked in."""
    where = f"{member.name}, line {problem.line}" if problem.line else member.name
    message, stack = (
        storable(text.replace(str(member.parent), str(archive)))
        for text in (f"{where}: {problem.message}", problem.traceback)
    )
    return ImportProblem(message, traceback=stack, dag_id=problem.dag_id)


def _places(error: BaseException) -> list[tuple[str, int]]:
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    return places


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""

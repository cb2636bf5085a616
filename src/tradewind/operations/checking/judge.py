"""A verdict on each file, from its import and from the text of what its tasks can reach."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from tradewind.config import settings
from tradewind.loader import finding, places
from tradewind.model.errors import did_you_mean
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.model.text import storable
from tradewind.operations.checking import traps, trying
from tradewind.operations.checking.holdings import Holdings
from tradewind.operations.checking.names import Scope
from tradewind.operations.checking.outline import TOP, Import
from tradewind.operations.checking.reach import Place, Reach, reach_of
from tradewind.operations.checking.report import Caution, Dag, File, Finding, Verdict
from tradewind.parser.catalogue import Reading
from tradewind.parser.messages import Examined
from tradewind.sdk.connections import DEFAULTS, how_to_create
from tradewind.sdk.exceptions import UnsupportedFeature
from tradewind.sdk.providers import DAG_MAKERS, install_command
from tradewind.timetables import timetable_for

_PROVIDER_IN_ADVICE = re.compile(re.escape(install_command("")) + r"([\w-]+)")
_NO_MODULE = re.compile(r"No module named '(?!airflow\b)")
_TRIED_IN_FULL = {"airflow", *DAG_MAKERS}
_MOST_NAMED = 10
_INSTALL_IT = "Install it here and wherever tasks run, or put it on PYTHONPATH."


class Judge:
    def __init__(
        self, readings: list[Reading], held: Holdings, slow_after: float, now: datetime
    ) -> None:
        self._held, self._slow_after, self._now = held, slow_after, now
        self._reaches = {reading.path: _reach(reading) for reading in readings}
        self._answers = trying.ask(self._questions(readings))
        self._refusals = {(name, how): why for name, how, why in self._answers.refusals}
        self._homes: dict[str, str] = {}  # by DAG id
        self._unchecked: dict[str, set[str]] = defaultdict(set)  # by kind

    def file(self, reading: Reading) -> File:
        """Of two files with one DAG id, the first that is asked about keeps it."""
        specs, reach = reading.parsed.specs, self._reaches[reading.path]
        file = File(path=name_of(Path(reading.path)), dags=list(map(_summary, specs)))
        errors = list(self._foreseen(reach, reading))
        for problem in reading.parsed.problems:
            if not any(_cure(error.message) in problem.message for error in errors):
                errors.append(self._of_problem(problem, reading))
        file.providers = sorted({name for e in errors if (name := _provider_in(e.message))})
        if not file.providers:  # which bring libraries with them
            errors += self._of_libraries(reach, reading)
        for error in (*errors, *self._repeated(specs, file.path)):
            file.add_error(error)
        for spec in specs:
            file.warnings += self._of_dag(spec, file.path)
        file.warnings += self._of_whole(reading, reach)
        return file

    def notices(self) -> Iterator[str]:
        """Once every file has been judged."""
        for kind, names in sorted(self._unchecked.items()):
            if names:
                more = f" and {n} more" if (n := len(names) - _MOST_NAMED) > 0 else ""
                yield (
                    f"No database was read, so these {kind} could not be looked for: "
                    f"{', '.join(sorted(names)[:_MOST_NAMED])}{more}. Name Airflow's with --from."
                )

    def _questions(self, readings: list[Reading]) -> trying.Questions:
        questions = trying.Questions()
        for reading in readings:
            reach = self._reaches[reading.path]
            for each, _ in reach.imports:
                if _library(each) in _TRIED_IN_FULL:
                    questions.statements.add(_statement(each))
                else:
                    questions.libraries.add(each.module)
            questions.uses |= {(name, use.how) for use in reach.uses for name in use.meanings}
            questions.hooks |= reach.hooks.keys()
            questions.connections |= _connections(reading, reach).keys() - self._held.connection_ids
        return questions

    def _foreseen(self, reach: Reach, reading: Reading) -> Iterator[Finding]:
        """One for each cause, at its first place."""
        causes: dict[str, Place] = {}
        for each, place in reach.imports:
            failure = self._answers.failures.get(_statement(each))
            if failure and not (each.is_at_top and _has_passed(reading, place)):
                causes.setdefault(failure, place)
        for use in reach.uses:
            known = [key for name in use.meanings if (key := (name, use.how)) in self._refusals]
            has_passed = use.is_at_top and _has_passed(reading, use.place)
            if known and all(map(self._refusals.get, known)) and not has_passed:
                causes.setdefault(str(self._refusals[known[0]]), use.place)
        for cause, place in causes.items():
            yield _at(place, reading, _code_of(cause) or Verdict.UNSUPPORTED, cause)

    def _of_problem(self, problem: ImportProblem, reading: Reading) -> Finding:
        examined, message = _examined(reading), problem.message
        code = _code_of(message) or Verdict.FAILS
        read = examined.variables_read | examined.connections_read
        lacked = [name for name, is_there in read.items() if not is_there]
        if code is Verdict.NEEDS_LIBRARIES:
            message = f"{message}. {_INSTALL_IT}"
        elif code is Verdict.FAILS and lacked and not self._held.has_values:
            code = Verdict.UNDECIDED
            message = (
                f"Its import asks for {', '.join(map(repr, lacked))}, and no database gave that. "
                "Name Airflow's with --from, or set AIRFLOW_VAR_<KEY> or AIRFLOW_CONN_<ID>. "
                f"Without it: {message}"
            )
        return Finding(code, message, name_of(Path(reading.path)), problem.line, problem.dag_id)

    def _repeated(self, specs: list[DagSpec], path: str) -> Iterator[Finding]:
        for spec in specs:
            if (first := self._homes.setdefault(spec.dag_id, path)) != path:
                message = f"{first} has a DAG with the same id. Give one of the two another."
                yield Finding(Verdict.FAILS, message, path, spec.line, spec.dag_id)

    def _of_dag(self, spec: DagSpec, path: str) -> Iterator[Finding]:
        for warning in spec.warnings:
            yield Finding(Caution.DAG, warning, path, spec.line, spec.dag_id)
        if backlog := traps.long_catchup(spec, self._held, self._now):
            yield Finding(Caution.LONG_CATCHUP, backlog, path, spec.line, spec.dag_id)
        lines = {task.pool: task.line for task in reversed(spec.tasks)}
        for pool in self._unknown("pools", lines.keys() - self._held.pools):
            message = (
                f"There is no pool {pool!r}, so its tasks would never start."
                f"{did_you_mean(pool, self._held.pools)} Create it with `tradewind pools set`."
            )
            yield Finding(Caution.UNKNOWN_POOL, message, path, lines[pool], spec.dag_id)

    def _of_whole(self, reading: Reading, reach: Reach) -> Iterator[Finding]:
        if any(map(traps.minds_a_moving_start, reading.parsed.specs)):
            for place in reach.moving_starts[:1]:
                yield _at(place, reading, Caution.MOVING_START_DATE, traps.MOVING_START)
        if (examined := _examined(reading)).seconds >= self._slow_after:
            message = (
                f"Importing it took {examined.seconds:.1f} s, and it is imported again and again. "
                "Move slow work and heavy imports from the top of the file into a task."
            )
            place = Place(Path(reading.path), examined.slow_line)
            yield _at(place, reading, Caution.SLOW_IMPORT, message)
        if not self._held.origin and not reading.parsed.problems:  # so it has used a default
            self._unchecked["Variables"] |= {k for k, v in examined.variables_read.items() if not v}
        hooked = {
            n: at for (hook, n), at in reach.hooks.items() if hook in self._answers.connecting
        }
        named = hooked | _connections(reading, reach)
        known = self._held.connection_ids | self._answers.outside_connections | DEFAULTS.keys()
        for conn_id in self._unknown("Connections", named.keys() - known):
            message = f"There is no Connection {conn_id!r}. {how_to_create(conn_id)}"
            yield _at(named[conn_id], reading, Caution.UNKNOWN_CONNECTION, message)

    def _of_libraries(self, reach: Reach, reading: Reading) -> Iterator[Finding]:
        absent = self._answers.absent_libraries
        first = {
            absent[each.module]: place
            for each, place in reversed(reach.imports)
            if each.module in absent and not (each.is_at_top and _has_passed(reading, place))
        }
        for library, place in sorted(first.items()):
            if not any(repr(library) in each.message for each in reading.parsed.problems):
                message = f"There is no module {library}. {_INSTALL_IT}"
                yield _at(place, reading, Verdict.NEEDS_LIBRARIES, message)

    def _unknown(self, kind: str, names: set[str]) -> list[str]:
        if self._held.origin:
            return sorted(names)
        self._unchecked[kind] |= names
        return []


def name_of(path: Path) -> str:
    folder = settings.DAGS_FOLDER.get()
    return storable(str(path.relative_to(folder) if path.is_relative_to(folder) else path))


def _reach(reading: Reading) -> Reach:
    path, added = Path(reading.path), list(map(Path, _examined(reading).folders))
    # A file that has failed may not have come to the line where it adds its own folder.
    folders = [*added, *places.folders().values(), *[path.parent] * bool(reading.parsed.problems)]
    files = [path]
    if finding.is_archive(path):
        members = (file for each in added if each.name == path.name for file in each.glob("*.py"))
        files = sorted(each for each in members if finding.mentions_dags(each.read_bytes()))
    of_tasks = [Scope(Path(file), name) for file, name in _examined(reading).code]
    own = [each for each in of_tasks if any(map(each.file.is_relative_to, folders))]
    return reach_of([*(Scope(file, TOP) for file in files), *own], folders)


def _has_passed(reading: Reading, place: Place) -> bool:
    """Whether the import ran a module to its end, and so coped with whatever is at its top."""
    was_read = str(place.file) in (reading.path, *reading.parsed.inputs.files)
    return was_read and all(problem.dag_id for problem in reading.parsed.problems)


def _examined(reading: Reading) -> Examined:
    return reading.parsed.examined or Examined()


def _connections(reading: Reading, reach: Reach) -> dict[str, Place]:
    of_tasks = _examined(reading).connections.items()
    return {name: Place(Path(reading.path), line) for name, line in of_tasks} | reach.connections


def _at(place: Place, reading: Reading, code: Verdict | Caution, message: str) -> Finding:
    file, path = place.file, Path(reading.path)
    if finding.is_archive(path) and path.name in file.parts:  # where it has been unpacked
        file = path.joinpath(*file.parts[file.parts.index(path.name) + 1 :])
    return Finding(code, message, name_of(file), place.line)


def _summary(spec: DagSpec) -> Dag:
    schedule = timetable_for(spec.schedule).summary
    return Dag(spec.dag_id, spec.rules, spec.rules_guessed, schedule, len(spec.tasks))


def _statement(each: Import) -> str:
    return f"from {each.module} import {each.name}" if each.name else f"import {each.module}"


def _library(each: Import) -> str:
    return each.module.partition(".")[0]


def _code_of(message: str) -> Verdict | None:
    if _provider_in(message):
        return Verdict.NEEDS_PROVIDERS
    if message.startswith(UnsupportedFeature.__name__) or trying.REFUSED in message:
        return Verdict.UNSUPPORTED
    return Verdict.NEEDS_LIBRARIES if _NO_MODULE.search(message) else None


def _provider_in(message: str) -> str | None:
    found = _PROVIDER_IN_ADVICE.search(message)
    return found[1] if found else None


def _cure(message: str) -> str:
    """By which a cause is known again in the error of an import, which may word it otherwise."""
    return message.rpartition(". ")[2]

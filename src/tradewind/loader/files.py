"""Executing a DAG file, and collecting its DAGs and its problems."""

import linecache
import re
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from tradewind.compat import advice
from tradewind.compat.finder import EXTENSIBLE
from tradewind.config import dag_folder, settings
from tradewind.loader import extensions, finding, instance_hooks, policies, problems
from tradewind.loader.checks import Rejected, check
from tradewind.loader.specs import describe
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.model.text import storable
from tradewind.sdk import loose_ends, scope
from tradewind.sdk.dag import DAG

# A file that sets this to True is imported afresh for every attempt.
OPT_OUT = "TRADEWIND_IMPORT_PER_ATTEMPT"

_NOT_OF_A_NAME = re.compile(r"\W", re.ASCII)


@dataclass
class LoadedFile:
    path: str
    dags: dict[str, DAG] = field(default_factory=dict)
    import_per_attempt: str | None = None  # the reason, if attempts must not share one import
    import_problems: list[ImportProblem] = field(default_factory=list)
    _sources: dict[str, bytes] = field(default_factory=dict, repr=False)  # by DAG id
    _warnings: dict[str, list[str]] = field(default_factory=dict)  # by DAG id

    @property
    def specs(self) -> list[DagSpec]:
        return self._described[0]

    @property
    def problems(self) -> list[ImportProblem]:
        """Why the file, or a DAG in it, is missing from `specs`. Reading this works those out."""
        return self.import_problems + self._described[1]

    @cached_property
    def _described(self) -> tuple[list[DagSpec], list[ImportProblem]]:
        specs, wrong = [], []
        predates_3 = cache(advice.predates_airflow_3)
        for dag_id, dag in self.dags.items():
            try:
                spec = describe(dag, predates_3=partial(predates_3, self._sources[dag_id]))
                more = tuple(map(storable, self._warnings[dag_id]))
                specs.append(replace(spec, fileloc=self.path, warnings=spec.warnings + more))
            except Exception as error:
                wrong.append(problems.of_dag(dag, error))
        return specs, wrong


def load_file(
    path: Path, source: bytes, *, only: str | None = None, safe_mode: bool | None = None
) -> LoadedFile:
    """Execute `source` as the file or archive at `path`. The user's errors become `problems`."""
    loaded, found = LoadedFile(str(path)), extensions.load()
    if problem := found.broken_files.get(path):
        loaded.import_problems.append(problem)
    elif _is_only_a_plugin(path):
        pass
    elif found.broken_policies:
        loaded.import_problems.append(found.broken_policies)
    elif finding.is_archive(path):
        safe_mode = settings.DISCOVERY_SAFE_MODE.get() if safe_mode is None else safe_mode
        _load_archive(loaded, path, source, only, safe_mode)
    else:
        _load_module(loaded, path, path, source, only)
    return loaded


def _is_only_a_plugin(path: Path) -> bool:
    """The parser reads plugin files too, so that their errors are listed with those of DAGs."""
    is_among_dags = path.is_relative_to(dag_folder.get())
    return not is_among_dags and path.is_relative_to(settings.PLUGINS_FOLDER.get())


def _load_archive(
    loaded: LoadedFile, path: Path, content: bytes, only: str | None, safe_mode: bool
) -> None:
    from tradewind.loader import archives  # and with it `zipfile`, which few tasks need

    try:
        members = archives.open_for_import(path, content, safe_mode=safe_mode)
    except archives.BadArchive as error:
        loaded.import_problems.append(ImportProblem(storable(str(error))))
        return
    for member in members:
        known = len(loaded.import_problems)
        _load_module(loaded, member, path / member.name, member.read_bytes(), only)
        loaded.import_problems[known:] = [
            problems.in_archive(problem, member, path) for problem in loaded.import_problems[known:]
        ]


def _load_module(
    loaded: LoadedFile, path: Path, known_as: Path, source: bytes, only: str | None
) -> None:
    file = scope.FileScope(str(path), only, source)
    try:
        with scope.loading(file), loose_ends.tied_up():
            names = _execute(path, known_as, source)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        problem = problems.of_file(str(path), error, source)
        loaded.import_problems.append(_with_suspects(problem, error))
        return
    # Not `isinstance`, which would make a lazy proxy among the file's names do its work.
    named = [value for value in names.values() if issubclass(type(value), DAG)]
    _collect(loaded, [*file.registered, *named], str(path), source)
    if names.get(OPT_OUT):
        loaded.import_per_attempt = f"it sets {OPT_OUT}"
    elif file.read_parsing_context:
        loaded.import_per_attempt = "it reads the parsing context"


def _with_suspects(problem: ImportProblem, error: BaseException) -> ImportProblem:
    """A module under `airflow` may be missing because the plugin that adds it is broken."""
    missing = error.name if isinstance(error, ImportError) else None
    broken = ", ".join(path.name for path in extensions.load().broken_files)
    if not broken or (missing or "").rpartition(".")[0] not in EXTENSIBLE:
        return problem
    message = f"There is no {missing}. If a plugin adds it, first mend {broken}."
    return replace(problem, message=storable(message))


def _execute(path: Path, known_as: Path, source: bytes) -> dict[str, object]:
    code = compile(source, str(path), "exec", dont_inherit=True)
    # Tracebacks must quote these lines, which the file on disk may no longer have. An entry
    # without a modification time is never checked against the disk.
    lines = [f"{line}\n" for line in decode_source(source).split("\n")]
    linecache.cache[str(path)] = len(source), None, lines, str(path)
    # The same on every machine, so that an XCom can name a class that the file defines.
    with suppress(ValueError):
        known_as = known_as.relative_to(dag_folder.get())
    stem = _NOT_OF_A_NAME.sub("_", path.stem)
    module = ModuleType(f"dag_file_{zlib.crc32(bytes(known_as)):08x}_{stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    return vars(module)


def _collect(loaded: LoadedFile, found: Iterable[object], path: str, source: bytes) -> None:
    by_id: dict[str, list[DAG]] = {}
    for dag in dict.fromkeys(found):
        assert isinstance(dag, DAG)
        by_id.setdefault(dag.dag_id, []).append(dag)
    for dag_id, (dag, *repeats) in by_id.items():
        try:
            if repeats:
                raise _repeated(dag, repeats[0])
            if (earlier := loaded.dags.get(dag_id)) and earlier is not dag:
                raise Rejected(
                    f"DAG id {dag_id!r} is already defined in {Path(earlier.fileloc).name}, which "
                    "keeps it. Give one of the two another id."
                )
            dag.fileloc = path
            if not earlier and policies.admit(dag):
                check(dag)
                loaded._warnings[dag_id] = instance_hooks.settle(dag)
                loaded.dags[dag_id], loaded._sources[dag_id] = dag, source
        except Exception as error:
            loaded.import_problems.append(problems.of_dag(dag, error))


def _repeated(first: DAG, second: DAG) -> Rejected:
    where = f", first at line {first._line}" if first._line != second._line else ""
    return Rejected(
        f"The file defines DAG {first.dag_id!r} more than once{where}. Give each its own dag_id.",
        second._line,
    )

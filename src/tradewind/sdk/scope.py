"""What surrounds the line of a DAG file that is being executed: its file, DAG and group."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple

from tradewind.model.schedule import Rules
from tradewind.protocol.requests import GetPinnedRules
from tradewind.protocol.runtime import NoRuntime, ask

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG
    from tradewind.sdk.task_group import TaskGroup


@dataclass
class FileScope:
    path: str
    only: str | None = None  # the one DAG that is wanted
    source: bytes = field(default=b"", repr=False)
    registered: list["DAG"] = field(default_factory=list)
    read_parsing_context: bool = False
    _single_reads: int = 3

    def pinned_rules(self, dag_id: str) -> Rules | None:
        """Most files have a DAG or two among thousands, and a few have hundreds."""
        self._single_reads -= 1
        return (_pins_of(dag_id) if self._single_reads >= 0 else self._every_pin).get(dag_id)

    @cached_property
    def _every_pin(self) -> dict[str, Rules]:
        return _pins_of(None)


def _pins_of(dag_id: str | None) -> dict[str, Rules]:
    try:
        return ask(GetPinnedRules(dag_id=dag_id))
    except NoRuntime:
        return {}


class ParsingContext(NamedTuple):
    dag_id: str | None
    task_id: str | None


open_dags: list["DAG"] = []
open_groups: list["TaskGroup"] = []
_files: list[FileScope] = []


def current_file() -> FileScope | None:
    return _files[-1] if _files else None


def is_loading(path: str) -> bool:
    return any(file.path == path for file in _files)


def current_dag() -> "DAG | None":
    return open_dags[-1] if open_dags else None


def surroundings(
    dag: "DAG | None", group: "TaskGroup | None"
) -> tuple["DAG | None", "TaskGroup | None"]:
    """The DAG and group of something new, given those that it names itself."""
    if group is not None:
        return dag or group.dag, group
    dag = dag or current_dag() or (open_groups[-1].dag if open_groups else None)
    if dag is None:
        return None, None
    return dag, next((group for group in reversed(open_groups) if group.dag is dag), dag.task_group)


def current_path() -> str:
    """The DAG file or, outside the loader, the file of the calling code."""
    if file := current_file():
        return file.path
    return outside_caller().f_code.co_filename


def outside_caller() -> FrameType:
    """The innermost frame that is not part of Tradewind."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("tradewind."):
        frame = frame.f_back
    return frame


def current_line() -> int | None:
    """The innermost line of the DAG file on the call stack."""
    if file := current_file():
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if frame.f_code.co_filename == file.path:
                return frame.f_lineno
            frame = frame.f_back
    return None


def get_parsing_context() -> ParsingContext:
    """Which DAG this import is for, so that a file of many may build that one alone."""
    if file := current_file():
        file.read_parsing_context = True
        return ParsingContext(file.only, None)
    return ParsingContext(None, None)


@contextmanager
def apart() -> Iterator[None]:
    """Hide the DAGs and groups that are open, and close any that are left open inside."""
    outer = open_dags[:], open_groups[:]
    open_dags.clear()
    open_groups.clear()
    try:
        yield
    finally:
        open_dags[:], open_groups[:] = outer


@contextmanager
def loading(file: FileScope) -> Iterator[None]:
    _files.append(file)
    try:
        with apart():
            yield
    finally:
        _files.pop()

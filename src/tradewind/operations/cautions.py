"""What a repair or a backfill may not do, though a person would expect it to."""

from collections.abc import Collection, Iterator

from tradewind.core.graph import map_sources
from tradewind.model.records import TaskRecord
from tradewind.model.selection import Selection
from tradewind.model.spec import DagSpec
from tradewind.model.states import TaskState


def of_clear(spec: DagSpec, records: list[TaskRecord], selection: Selection) -> Iterator[str]:
    chosen = {task.key for task in selection.among(records)}
    left = [task for task in records if task.key not in chosen]
    if any(task.cut_short for task in left):
        yield "Tasks that were cut short are left, so the run will fail. --only-failed takes them."
    elif spec.fail_fast and any(task.state is TaskState.FAILED for task in left):
        yield "A failed task is left, so fail_fast will skip these. --only-failed takes them all."
    cleared, kept = {key[1] for key in chosen}, {task.task_id for task in left}
    for source, mapped in _mappings(spec):
        if source in cleared and mapped in kept - cleared:
            yield (
                f"{mapped} is mapped over {source}, and keeps its results: only added items will "
                "run. To run it afresh, add --downstream."
            )


def of_mark(spec: DagSpec, marked: list[TaskRecord]) -> Iterator[str]:
    without_result = {task.task_id for task in marked if task.map_length is None}
    for source, mapped in _mappings(spec):
        if source in without_result:
            yield f"A mark leaves no result, so {mapped} gets no items from {source}."


def of_scope(spec: DagSpec, scope: Collection[str]) -> Iterator[str]:
    for source, mapped in _mappings(spec):
        if mapped in scope and source not in scope:
            yield f"{mapped} is mapped over {source}, which is left out, so a new run skips it."


def _mappings(spec: DagSpec) -> Iterator[tuple[str, str]]:
    return ((source, t.task_id) for t in spec.tasks for source in map_sources(t.map_length))

"""Telling an author that a DAG comes out differently each time that the same file is parsed."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tradewind.model.schedule import Custom
from tradewind.model.spec import DagSpec

PARSES = 3  # in a row. One change, or two, is as likely an edit to a Variable or a module.

_MOST_NAMED = 3
_FOLLOW_FROM_OTHERS = {"warnings", "tasks", "operators"}
_AS_AUTHORS_KNOW_THEM = {
    "earliest": "start_date",
    "latest": "end_date",
    "awaits": "schedule",
    "upstream": "dependencies",
    "priority": "priority_weight",
    "pod": "executor_config",
    "emails": "email",
    "deadlines": "deadline",
}


def changed_fields(stored: bytes, new: DagSpec) -> list[str]:
    """In words that stay the same from one parse to the next."""
    try:
        old = msgspec.json.decode(stored, type=DagSpec)
    except ValueError:
        return []
    if isinstance(old.schedule, Custom) and isinstance(new.schedule, Custom):
        old = replace(old, schedule=new.schedule)  # its answers are meant to move on
    fields = list(_differing(old.restriction, new.restriction))
    fields += _differing(replace(old, restriction=new.restriction), new)
    before = {task.task_id: task for task in old.tasks}
    if before.keys() != {task.task_id for task in new.tasks}:
        return [*fields, "the tasks' ids"]
    of_tasks: dict[str, str] = {}
    for task in new.tasks:
        for name in _differing(before[task.task_id], task):
            of_tasks.setdefault(name, f"{name} of task {task.task_id!r}")
    return fields + [text for name, text in of_tasks.items() if name not in fields]


def with_warning(spec: DagSpec, fields: Sequence[str]) -> DagSpec:
    warning = (
        f"The same file gives another DAG at every parse, which is stored and loaded again each "
        f"time. What changes: {', '.join(fields[:_MOST_NAMED])}. Use a fixed value in place of "
        "now(), a random value or the order of a set."
    )
    return replace(spec, warnings=(*spec.warnings, warning))


def _differing(old: Struct, new: Struct) -> Iterator[str]:
    for name in new.__struct_fields__ if old != new else ():
        if name not in _FOLLOW_FROM_OTHERS and getattr(old, name) != getattr(new, name):
            yield _AS_AUTHORS_KNOW_THEM.get(name, name)

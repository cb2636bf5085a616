"""Names, lists, times and commands, as they stand in a sentence."""

import shlex
from collections.abc import Sequence
from datetime import timedelta

from tradewind.model.records import UNMAPPED, RunRecord, TaskRecord

_UNITS = {"d": 86400, "h": 3600, "min": 60, "s": 1}


def span(length: timedelta) -> str:
    """Such as `1 h 55 min`."""
    seconds = max(round(length.total_seconds()), 0)
    parts: list[str] = []
    for unit, size in _UNITS.items():
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(filter(None, parts[:2])) or "under 1 s"


def some(names: Sequence[str], most: int = 4) -> str:
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def name_of(task: TaskRecord) -> str:
    return task.task_id if task.map_index == UNMAPPED else f"{task.task_id}[{task.map_index}]"


def command(*words: object) -> str:
    return shlex.join(["tradewind", *map(str, words)])


def index_flag(task: TaskRecord) -> list[str]:
    return [] if task.map_index == UNMAPPED else ["--map-index", str(task.map_index)]


def task_command(group: str, verb: str, run: RunRecord, task: TaskRecord, *more: str) -> str:
    return command(group, verb, run.dag_id, task.task_id, run.run_id, *index_flag(task), *more)


def clear_failed_command(run: RunRecord) -> str:
    return command("tasks", "clear", run.dag_id, "--run", run.run_id, "--only-failed")

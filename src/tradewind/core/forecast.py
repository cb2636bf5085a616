"""When a run's tasks will end, by the longest path through what is left of it.

Moments are seconds since 1970 here. If a run makes no progress, a task's end as seen at a later
moment t is `max(end, t + rest)`, so the moment at which it slips past a deadline needs no polling.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from graphlib import TopologicalSorter
from math import inf
from typing import NamedTuple

from tradewind.core.deadlines import by_task
from tradewind.core.history import Pace, needs_one, waits_for
from tradewind.model.records import UNMAPPED, RunRecord, TaskRecord
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.model.states import FINISHED_STATES, TaskState

HUNG_AFTER = 2  # times its longest run, a task is taken to need all its time again


class Finish(NamedTuple):
    start: float
    end: float
    rest: float = -inf
    rest_if_hung: float = -inf  # if what is running had to begin again
    after: str | None = None  # the upstream that decides its start


class Forecast(NamedTuple):
    tasks: dict[str, Finish]
    whole: Finish  # `after` is the task that ends last
    first_hang: float  # when the next running task will count as hung

    def of(self, task_id: str | None) -> Finish:
        return self.tasks[task_id] if task_id else self.whole

    def critical_path(self, task_id: str | None = None) -> list[str]:
        path, step = [], task_id or self.whole.after
        while step:
            path.append(step)
            step = self.tasks[step].after
        return path[::-1]

    def slips_at(self, task_id: str | None, deadline: datetime) -> float:
        """The first moment at which, with no progress, the end could be past the deadline."""
        finish, limit = self.of(task_id), deadline.timestamp()
        if finish.end > limit:
            return -inf
        return min(limit - finish.rest, max(self.first_hang, limit - finish.rest_if_hung))


def forecast(
    spec: DagSpec,
    run: RunRecord,
    records: Sequence[TaskRecord],
    paces: Mapping[str, Pace],
    as_of: datetime,
) -> Forecast:
    now, due, instances = as_of.timestamp(), run.run_after.timestamp(), by_task(records)
    specs = {task.task_id: task for task in spec.tasks if task.task_id in instances}
    above = {name: [n for n in waits_for(task) if n in specs] for name, task in specs.items()}
    if run.start_date:
        beginning = Finish(run.start_date.timestamp(), run.start_date.timestamp())
    else:
        beginning = Finish(max(now, due), max(now, due), 0, 0)
    found: dict[str, Finish] = {}
    first_hang = inf
    for name in TopologicalSorter(above).static_order():
        task, pace = specs[name], paces.get(name, Pace())
        awaited = above[name]
        if awaited and needs_one(task):
            awaited = [min(awaited, key=lambda other: found[other].end)]
        gate = _all_of(awaited, found) if awaited else beginning
        found[name] = _finish(task, instances[name], pace, gate, now, due)
        hangs = (_hangs_at(task, record, pace) for record in instances[name])
        first_hang = min([first_hang, *(moment for moment in hangs if moment > now)])
    return Forecast(found, _all_of(list(found), found) if found else beginning, first_hang)


def _all_of(names: list[str], found: Mapping[str, Finish]) -> Finish:
    last = max(reversed(names), key=lambda name: found[name].end)
    return Finish(
        min(found[name].start for name in names),
        found[last].end,
        max(found[name].rest for name in names),
        max(found[name].rest_if_hung for name in names),
        last,
    )


def _finish(
    task: TaskSpec, records: list[TaskRecord], pace: Pace, gate: Finish, now: float, due: float
) -> Finish:
    live = [record for record in records if record.state not in FINISHED_STATES]
    start = min((r.start_date.timestamp() for r in records if r.start_date), default=now)
    if not live:
        end = max((r.end_date.timestamp() for r in records if r.end_date), default=now)
        return Finish(start, end, after=gate.after)
    if all(record.state is None for record in records):
        is_unexpanded = task.map_length is not None and live[0].map_index == UNMAPPED
        finish = _not_begun(pace, pace.instances if is_unexpanded else len(live), gate, now)
    else:
        finish = _under_way(task, live, pace, start, now)._replace(after=gate.after)
        gate = Finish(now, now)
    if not task.is_sensor:
        return finish
    # What a sensor waits for comes at its own time, so a late start shortens the wait.
    wakes = (record.wake_at.timestamp() for record in live if record.wake_at)
    end = max(now, gate.end, *wakes, min(finish.end, due + pace.ends_after))
    rests = max(gate.rest, 0), max(gate.rest_if_hung, 0)
    return Finish(min(finish.start, end), end, *rests, finish.after)


def _not_begun(pace: Pace, instances: float, gate: Finish, now: float) -> Finish:
    work = pace.work(instances)
    length = max(pace.lead + work, 0)  # in a mapped group the lead is negative, as tasks overlap
    end = max(gate.end + length, now + work)
    rests = max(gate.rest + length, work), max(gate.rest_if_hung + length, work)
    return Finish(end - work, end, *rests, gate.after)


def _under_way(
    task: TaskSpec, live: list[TaskRecord], pace: Pace, start: float, now: float
) -> Finish:
    to_begin, ends = 0, []
    for record in live:
        began = _running_since(record)
        if began is not None and now < _hangs_at(task, record, pace):
            ends.append(began + pace.first)
        else:
            to_begin += 1
            if record.wake_at:
                ends.append(record.wake_at.timestamp() + pace.first)
    if task.map_length is not None:  # its slowest instance is probably among those left
        ends.append(start + pace.work(min(len(live), pace.instances)))
    rest = pace.work(to_begin)
    return Finish(start, max([now + rest, *ends]), rest, pace.work(len(live)))


def _running_since(record: TaskRecord) -> float | None:
    is_over = record.state in FINISHED_STATES or record.state is TaskState.UP_FOR_RETRY
    return record.start_date.timestamp() if record.start_date and not is_over else None


def _hangs_at(task: TaskSpec, record: TaskRecord, pace: Pace) -> float:
    began = _running_since(record)
    if began is None or task.is_sensor or not pace.longest:
        return inf
    return began + HUNG_AFTER * pace.longest

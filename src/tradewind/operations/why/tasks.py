"""What holds a task back, followed through its upstreams and its past to the real blocker."""

from collections import deque
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from tradewind.core.causes import Cause, Full, NotYet, Past, RunIsQueued, Upstreams
from tradewind.model.records import RunRecord, TaskRecord
from tradewind.model.states import FINISHED_STATES, RunState, TaskState
from tradewind.model.text import storable
from tradewind.operations import runs as run_operations
from tradewind.operations.why import attempts, endings, lateness, limits
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import command, index_flag, name_of, some, task_command
from tradewind.store import runs
from tradewind.store.database import Database

MOST_SHOWN = 5
_MOST_IN_AN_ANSWER = 40  # or it could branch at every run of a long past
_GOOD = TaskState.SUCCESS, TaskState.SKIPPED


class Holding(NamedTuple):
    upstreams: str | None
    past: str | None


def check(database: Database, run: RunRecord, task_id: str, map_index: int | None) -> None:
    """Raises unless the run has the task. Without an index, any instance will do."""
    with database.read() as connection:
        instances = runs.tasks_of(connection, run.id, [storable(task_id)])
    if map_index is not None or not instances:
        run_operations.find_task(database, run, task_id, -1 if map_index is None else map_index)


def of_instances(case: Case, run: RunRecord, task_id: str, map_index: int | None) -> list[Reason]:
    found = [t for t in case.instances(run.id)[task_id] if map_index in (None, t.map_index)]
    if len(found) == 1:
        return [of_task(case, run, found[0]), *lateness.of_task(case, run, found[0])]
    return in_groups(case, run, [t for t in found if t.state is not TaskState.SUCCESS] or found)


def of_task(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    if task.state in FINISHED_STATES:
        return endings.of_task(case, run, task)
    reason = _of_unfinished(case, run, task)
    reason.dag_id, reason.run_id = run.dag_id, run.run_id
    reason.task_id, reason.map_index = task.task_id, task.map_index
    return reason


def frontier(case: Case, run: RunRecord, tasks: Iterable[TaskRecord]) -> list[TaskRecord]:
    """Those of the tasks, and of all that they wait for, which wait for no other."""
    pending = deque(tasks)
    seen, asked, found = {task.key for task in pending}, set(), []
    while pending:
        task = pending.popleft()
        # The instances of a task share their upstreams, unless they are in a mapped group.
        which = task.key if case.task_spec(run, task).mapped_group else task.task_id
        if task.state is None and which in asked:
            continue
        first = next(iter(case.inquiry.of_task(run, task.key)), None) if not task.state else None
        if isinstance(first, Upstreams) and first.unfinished:
            asked.add(which)
            pending += (each for each in first.unfinished if each.key not in seen)
            seen.update(each.key for each in first.unfinished)
        else:
            found.append(task)
    return found


def in_groups(case: Case, run: RunRecord, tasks: list[TaskRecord]) -> list[Reason]:
    """A reason for each, or for the first of many that are in the same straits."""
    groups: dict[Hashable, list[TaskRecord]] = {}
    for task in sorted(tasks, key=lambda task: task.start_date or case.now):
        alike = _straits(case, run, task) if len(tasks) > MOST_SHOWN else task.key
        groups.setdefault(alike, []).append(task)
    reasons: list[Reason] = []
    pending = deque(groups.values())
    while pending and len(reasons) < MOST_SHOWN and case.tasks_told < _MOST_IN_AN_ANSWER:
        first, *others = pending.popleft()
        case.tasks_told += 1
        reasons.append(reason := of_task(case, run, first))
        if others:
            line, _, rest = reason.text.partition("\n")
            reason.text = (
                f"{line} Likewise {some([name_of(t) for t in others], 3)}.\n{rest}".rstrip()
            )
    if untold := [name_of(task) for group in pending for task in group]:
        reasons.append(Reason("more", f"For {some(untold)} in run {run.run_id}, ask by name."))
    return reasons


def _straits(case: Case, run: RunRecord, task: TaskRecord) -> Hashable:
    spec = case.task_spec(run, task)
    limited = spec.max_active_tis_per_dag is not None or spec.max_active_tis_per_dagrun is not None
    is_particular = limited or (task.state is None and spec.depends_on_past)
    needs = spec.pool, spec.pool_slots, spec.executor, spec.queue
    return task.state, task.error, needs, is_particular and task.task_id


def _of_unfinished(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    name, spec = f"Task {name_of(task)}", case.task_spec(run, task)
    if task.attempt is not None:
        return attempts.of_busy(case, run, task)
    if run.end_date:
        return Reason(
            "deadlock", f"{name} never started. {run.error or ''}".rstrip(), needs_person=True
        )
    causes = case.inquiry.of_task(run, task.key)
    match next(iter(causes), None):
        case NotYet(until):
            return attempts.of_sleeper(case, run, task, until)
        case RunIsQueued():
            return Reason(
                "run_queued", f"{name} waits for its run to start.", because=of_queued(case, run)
            )
        case Upstreams(unfinished):
            names = some([name_of(each) for each in unfinished]) or "a task that the run lacks"
            text = f"{name} waits for {names}, under the trigger rule {spec.trigger_rule}."
            return Reason(
                "upstream", text, because=in_groups(case, run, frontier(case, run, unfinished))
            )
        case Past() as past:
            return _of_past(case, run, task, past)
        case Full():
            full = (each for each in causes if isinstance(each, Full))
            because = [limits.of_task(case, run, spec, each) for each in full]
            return Reason("ready", f"{name} is ready, but cannot start.", because=because)
        case _:
            return _starting(name)


def _of_past(case: Case, run: RunRecord, task: TaskRecord, past: Past) -> Reason:
    waits = "wait_for_downstream" if past.states.keys() - {task.task_id} else "depends_on_past"
    names, previous = some(sorted(past.states)), past.previous
    text = f"Task {name_of(task)} waits for task {names} to succeed in run {previous.run_id}"
    text += f" ({waits})."
    while earlier := _earlier_past(case, past):  # a long line of runs may wait for one
        past = earlier
    if past.previous is not previous:
        text += f" That waits likewise, and so on back to run {past.previous.run_id}."
    previous, instances = past.previous, case.instances(past.previous.id)
    at_fault = [t for name in past.states for t in instances.get(name, ()) if t.state not in _GOOD]
    if not at_fault:
        force = task_command("tasks", "run", run, task, "-I")
        lack = f"Run {previous.run_id} has no such task, as it is older than the task."
        root = Reason("past_lacks_task", lack, f"Run it regardless: {force}", needs_person=True)
        return Reason("depends_on_past", text, because=[root])
    cure = None
    if (first := at_fault[0]).state in FINISHED_STATES:
        words = "tasks", "mark", run.dag_id, first.task_id, previous.run_id, "success"
        cure = f"Or, to go on without it: {command(*words, *index_flag(first))}"
    return Reason("depends_on_past", text, cure, in_groups(case, previous, at_fault))


def _earlier_past(case: Case, past: Past) -> Past | None:
    instances = case.instances(past.previous.id)
    waiting = [t for name in past.states for t in instances.get(name, ()) if t.state is None]
    causes = case.inquiry.of_task(past.previous, waiting[0].key) if waiting else []
    return next((each for each in causes if isinstance(each, Past)), None)


def of_queued(case: Case, run: RunRecord) -> list[Reason]:
    reasons = [_of_queueing(case, run, cause) for cause in case.inquiry.of_run(run)]
    if run.start_date and reasons:
        text = "It had begun, but gave its slot to an earlier run that it depends on."
        reasons.insert(0, Reason("gave_way", text, because=[reasons.pop()]))
    return reasons or [_starting("It")]


def _of_queueing(case: Case, run: RunRecord, cause: Cause) -> Reason:
    if not isinstance(cause, Full):
        return Reason("not_due", f"It is not due until {case.when(run.run_after)}.")
    reason = limits.of_run(case, run, cause)
    if cause.capacity:
        reason.because = of_holders(case, [holder for holder, _ in cause.holders], run)
    return reason


def of_holders(
    case: Case, holders: list[RunRecord], waiter: RunRecord | None = None
) -> list[Reason]:
    """What the oldest of the runs that are in the way is waiting for."""
    if waiter:
        case.followed.add(waiter.id)
    oldest = min(holders, key=lambda run: run.logical_date or run.run_after, default=None)
    if not oldest:
        return []
    if oldest.id in case.followed:
        text = (
            f"So the two wait for each other. Run {oldest.run_id} gives up its slot as soon as it "
            "has nothing else to do."
        )
        return [Reason("cycle", text)]
    return [] if oldest.id in case.told else [of_run_under_way(case, oldest)]


def of_run_under_way(case: Case, run: RunRecord) -> Reason:
    name, tasks = f"Run {run.run_id}", case.stored.run(run.id).tasks
    case.followed.add(run.id)
    if run.state is RunState.QUEUED and not run.reason:
        reason = Reason("run_queued", f"{name} is queued.", because=of_queued(case, run))
    else:
        unfinished = [task for task in tasks if task.state not in FINISHED_STATES]
        doing = f"being stopped ({run.reason})" if run.reason else "running"
        ended = len(tasks) - len(unfinished)
        text = f"{name} is {doing}, with {ended:,} of {len(tasks):,} tasks ended."
        begun = [
            task
            for task in unfinished
            if task.state or not case.inquiry.awaits_upstreams(run, task.key)
        ]
        reason = Reason(
            "run_under_way", text, because=in_groups(case, run, begun or unfinished[:1])
        )
    case.followed.discard(run.id)
    case.told.add(run.id)
    reason.dag_id, reason.run_id = run.dag_id, run.run_id
    return reason


def holding(case: Case, run: RunRecord, task_id: str, map_index: int) -> Holding:
    upstreams, past = case.inquiry.if_cleared(run, (run.id, task_id, map_index))
    task = next(t for t in case.instances(run.id)[task_id] if t.map_index == map_index)
    names = None
    if past:
        names = f"{some(sorted(past.states))} has not succeeded in run {past.previous.run_id}."
    branches = [t.task_id for t in case.upstreams(run, task) if task_id in t.skips]
    why_not = f"{branches[0]} has ruled it out." if branches else endings.rule_of(case, run, task)
    return Holding(why_not if upstreams else None, names)


def _starting(name: str) -> Reason:
    text = f"{name} is held by nothing, and starts at the scheduler's next turn."
    return Reason("starting", text, "If this lasts: tradewind health")

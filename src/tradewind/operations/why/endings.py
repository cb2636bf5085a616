"""Why a task has failed or was skipped, followed up to the task that began it."""

import re
from collections import deque
from collections.abc import Container

from tradewind.core.trigger_rules import Role
from tradewind.model.records import UNMAPPED, RunRecord, TaskRecord
from tradewind.model.states import FAILED_STATES, Outcome, TaskState, TriggerRule
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import (
    clear_failed_command,
    command,
    index_flag,
    name_of,
    some,
    task_command,
)
from tradewind.store import attempts

_MOST_ROOTS = 3
_RUN_STOPPED = {
    "timed_out": "its run passed its dagrun_timeout",
    "marked_failed": "its run was marked failed",
}
# The rules under which a skip travels down.
_PASS_ON_SKIPS = (
    TriggerRule.ALL_SUCCESS, TriggerRule.NONE_SKIPPED, TriggerRule.ALL_DONE_MIN_ONE_SUCCESS,
)  # fmt: skip


def of_task(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    reason = _of_task(case, run, task)
    reason.dag_id, reason.run_id = run.dag_id, run.run_id
    reason.task_id, reason.map_index = task.task_id, task.map_index
    return reason


def clear_command(case: Case, run: RunRecord, task: TaskRecord) -> str:
    is_stopped = case.spec_of(run).fail_fast or any(
        t.cut_short for t in case.stored.run(run.id).tasks
    )
    if is_stopped and task.state in FAILED_STATES:
        return clear_failed_command(run)
    pattern = f"^{re.escape(task.task_id)}$"
    words = "tasks", "clear", run.dag_id, "--run", run.run_id, "-t", pattern, *index_flag(task)
    return command(*words, "--downstream")


def _of_task(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    name, at = f"Task {name_of(task)}", case.when(task.end_date or case.now)
    again = f"To run it again: {clear_command(case, run, task)}"
    if task.is_left_out:
        return Reason("left_out", f"{name} was left out of a backfill, by its --task-regex.", again)
    if task.marked_by:
        has_failed = task.state is TaskState.FAILED
        text = f"{name} was marked {task.state} by {task.marked_by}."
        return Reason("marked", text, again if has_failed else None, needs_person=has_failed)
    if task.cut_short:
        fails_fast = case.spec_of(run).fail_fast
        usual = "another task failed, under fail_fast" if fails_fast else "its run was stopped"
        text = f"{name} is {task.state}, as {_RUN_STOPPED.get(run.reason or '', usual)}."
        cure = f"To go on: {clear_failed_command(run)}"
        return Reason("cut_short", text, cure, needs_person=True)
    match task.state:
        case TaskState.SUCCESS:
            return Reason("succeeded", f"{name} succeeded at {at}.")
        case TaskState.REMOVED:
            return Reason("removed", f"{name} is no longer in the DAG, or its list has shrunk.")
        case TaskState.FAILED:
            text = f"{name} failed on try {task.try_number}, at {at}. {task.error or ''}".rstrip()
            logs = task_command("tasks", "logs", run, task)
            return Reason("failed", text, f"Its log: {logs}\n{again}", needs_person=True)
        case TaskState.UPSTREAM_FAILED:
            return _of_upstream_failure(case, run, task, again)
        case _:
            return _of_skip(case, run, task)


def _of_upstream_failure(case: Case, run: RunRecord, task: TaskRecord, again: str) -> Reason:
    name = f"Task {name_of(task)}"
    reached = _reached(case, run, task, FAILED_STATES, through=TaskState.UPSTREAM_FAILED)
    if failed := [each for each in reached if each.state is TaskState.FAILED]:
        text = f"{name} did not run, as {some([name_of(each) for each in failed])} failed above it."
        roots = [of_task(case, run, each) for each in failed[:_MOST_ROOTS]]
        return Reason("upstream_failed", text, because=roots)
    text = f"{name} did not run, as its trigger rule was broken. {rule_of(case, run, task)}"
    return Reason("upstream_failed", text, again, needs_person=True)


def _of_skip(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    if own := _own_skip(case, run, task):
        return own
    name, spec = f"Task {name_of(task)}", case.task_spec(run, task)
    text = f"{name} was skipped by its trigger rule. {rule_of(case, run, task)}"
    ended = task.end_date or case.now
    if any(
        (each.end_date or case.now) > ended and each.tries_before_clear
        for each in case.upstreams(run, task)
    ):
        text = f"{name} was skipped before a task above it was cleared, and has stayed so."
        return Reason("trigger_rule", text, f"To judge it again: {clear_command(case, run, task)}")
    if not (spec.trigger_rule in _PASS_ON_SKIPS or _all_skipped(case, run, task)):
        return Reason("trigger_rule", text)
    for above in _reached(case, run, task, {TaskState.SKIPPED}, through=TaskState.SKIPPED):
        is_outside = above.marked_by or above.cut_short
        if root := of_task(case, run, above) if is_outside else _own_skip(case, run, above):
            cure = "To run after a skip, give it trigger_rule='none_failed'."
            return Reason("trigger_rule", text, cure, [root])
    return Reason("trigger_rule", text)


def _own_skip(case: Case, run: RunRecord, task: TaskRecord) -> Reason | None:
    name = f"Task {name_of(task)}"
    if task.ready_at and any(
        each.outcome is Outcome.SKIPPED for each in attempts.of_try(case.connection, task)
    ):
        text = f"{name} skipped itself."
        return Reason("skipped_itself", text, log_tail=case.log_tail(run, task, 2))
    for instances in case.instances(run.id).values():
        for other in instances:
            if task.task_id in other.skips and other.map_index in (UNMAPPED, task.map_index):
                text = f"{name} was skipped by {name_of(other)}, a branch or a short circuit."
                return Reason("branch", text, log_tail=case.log_tail(run, other, 2))
    sources = case.upstreams(run, task, Role.MAP_SOURCE)
    is_unexpanded = task.map_index == UNMAPPED and case.task_spec(run, task).map_length
    if is_unexpanded and not any(t.state is TaskState.SKIPPED for t in case.upstreams(run, task)):
        if marked := [each for each in sources if each.marked_by]:
            text = f"{name} was skipped, as {name_of(marked[0])} was marked, and so gave no list."
            return Reason("nothing_to_map", text)
        origin = f" from {some(sorted({each.task_id for each in sources}))}" if sources else ""
        return Reason(
            "nothing_to_map", f"{name} was skipped, as it is mapped over an empty list{origin}."
        )
    return None


def rule_of(case: Case, run: RunRecord, task: TaskRecord) -> str:
    by_state: dict[str, list[str]] = {}
    for each in case.upstreams(run, task):
        by_state.setdefault(each.state or "waiting", []).append(name_of(each))
    states = "; ".join(f"{state}: {some(names)}" for state, names in by_state.items())
    rule = case.task_spec(run, task).trigger_rule
    return f"The rule is {rule}, and its upstreams are now {states or 'none'}."


def _all_skipped(case: Case, run: RunRecord, task: TaskRecord) -> bool:
    return all(each.state is TaskState.SKIPPED for each in case.upstreams(run, task))


def _reached(
    case: Case,
    run: RunRecord,
    task: TaskRecord,
    states: Container[TaskState | None],
    through: TaskState,
) -> list[TaskRecord]:
    """The tasks above in these states, nearest first."""
    found, pending, asked = {task.key: task}, deque([task]), set()
    while pending:
        below = pending.popleft()
        # The instances of a task share their upstreams, unless they are in a mapped group.
        which = below.key if case.task_spec(run, below).mapped_group else below.task_id
        if which in asked:
            continue
        asked.add(which)
        for each in case.upstreams(run, below):
            if each.state in states and each.key not in found:
                found[each.key] = each
                if each.state is through:
                    pending.append(each)
    return list(found.values())[1:]

"""A limit that has no room: which, who holds it, and how to make room."""

from collections import Counter

from tradewind.core.causes import Full
from tradewind.core.limits import Kind
from tradewind.model.records import RunRecord
from tradewind.model.spec import TaskSpec
from tradewind.operations import callers
from tradewind.operations.why import services
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import command, name_of, some, span

_AUTOMATIC = "max_consecutive_failed_dag_runs"


def of_pause(case: Case) -> Reason:
    record, dag_id = case.dag.record, case.dag_id
    since = f" since {case.when(record.paused_at)}" if record.paused_at else ""
    if record.paused_by == _AUTOMATIC:
        who = f"It paused itself after too many failed runs ({_AUTOMATIC})."
    elif record.paused_by:
        who = f"It was paused by {record.paused_by}."
    else:
        who = "A new DAG starts out paused, and nobody has unpaused this one."
    drains = " The runs that had begun go on." if record.drains else ""
    text = f"DAG {dag_id} has been paused{since}. {who}{drains}"
    return Reason("paused", text, command("dags", "unpause", dag_id), needs_person=True)


def of_task(case: Case, run: RunRecord, task: TaskSpec, full: Full) -> Reason:
    if full.kind is Kind.PAUSE:
        return of_pause(case)
    if full.kind is Kind.POOL:
        return _of_pool(case, task, full)
    if full.kind is Kind.QUEUE:
        return _of_queue(case, task.queue, full)
    of_dag = case.spec.rules == 2
    whose, cure = {
        Kind.PARALLELISM: ("The installation", "raise [core] parallelism"),
        Kind.TASKS: ("The DAG" if of_dag else "The run", "raise the DAG's max_active_tasks"),
        Kind.INSTANCES: ("The task", f"raise its {full.kind}"),
        Kind.INSTANCES_IN_RUN: ("The task", f"raise its {full.kind}"),
    }[full.kind]
    text = f"{whose} is at its {full.kind} of {full.capacity:g}.{_held_by(case, full)}"
    return Reason(full.kind.value, text, _wait_or(full, cure), needs_person=not full.capacity)


def of_run(case: Case, run: RunRecord, full: Full) -> Reason:
    if full.kind is Kind.PAUSE:
        return of_pause(case)
    if full.kind is Kind.BACKFILL and not full.capacity:
        cure = command("backfill", "unpause", run.backfill)
        return Reason(
            "backfill_paused", f"Backfill {run.backfill} is paused.", cure, needs_person=True
        )
    holders = [holder for holder, _ in full.holders]
    if full.kind is Kind.BACKFILL:
        return Reason(
            "backfill_full", _all_taken(f"Backfill {run.backfill}", full.capacity, holders)
        )
    return of_active_runs(int(full.capacity), holders)


def of_active_runs(most: int, holders: list[RunRecord]) -> Reason:
    text = _all_taken("The DAG", most, holders)
    cure = None if holders else "Raise the DAG's max_active_runs."
    return Reason("max_active_runs", text, cure, needs_person=not holders)


def _all_taken(whose: str, most: float, holders: list[RunRecord]) -> str:
    names = f", with {some([run.run_id for run in holders], 3)}" if holders else ""
    return f"{whose} is at its max_active_runs of {most:g}{names}."


def _of_pool(case: Case, task: TaskSpec, full: Full) -> Reason:
    name, pool = task.pool, case.pools.get(task.pool)

    def resize(slots: int) -> str:
        kept = [pool.description] if pool and pool.description else []
        flags = ["--include-deferred"] if pool and pool.include_deferred else []
        return command("pools", "set", name, slots, *kept, *flags)

    if not pool:
        text, cure = f"Pool {name!r} does not exist.", f"Create it: {resize(full.wanted)}"
        return Reason("pool_missing", text, cure, needs_person=True)
    if pool.slots < full.wanted:
        text = f"Pool {name!r} has {pool.slots} slots, and the task needs {full.wanted}."
        return Reason(
            "pool_too_small", text, f"Enlarge it: {resize(full.wanted)}", needs_person=True
        )
    needs = f", and the task needs {full.wanted}" if full.wanted > 1 else ""
    text = f"Pool {name!r} is full: {full.used} of {pool.slots} slots are taken{needs}."
    cure = f"Wait, or enlarge it: {resize(full.used + full.wanted)}"
    return Reason("pool_full", text + _held_by(case, full), cure)


def _of_queue(case: Case, queue: str, full: Full) -> Reason:
    if not full.capacity:
        return services.of_queue(case, queue)
    text = f"The workers of queue {queue!r} are full: they have {full.capacity:g} slots."
    cure = f"Wait, or start another: {command('celery', 'worker', '--queues', queue)}"
    return Reason("queue_full", text + _held_by(case, full), cure)


def _held_by(case: Case, full: Full) -> str:
    """Those that have held it longest come first, as one of them may be stuck."""
    holders = [(run, task) for run, task in full.holders if task]
    busy = [(run, task) for run, task in holders if callers.may_read(run.dag_id)]
    unseen = f" Tasks of DAGs that you may not see hold {len(holders) - len(busy)}."
    busy.sort(key=lambda pair: pair[1].start_date or case.now)
    names = [
        f"{run.dag_id}.{name_of(task)} ({run.run_id}, {task.state}"
        + (f" for {span(case.now - task.start_date)})" if task.start_date else ")")
        for run, task in busy
    ]
    by_dag = Counter(run.dag_id for run, _ in busy)
    shares = some([f"{count} by {dag_id}" for dag_id, count in by_dag.most_common()])
    summary = f" In all, {shares}." if len(busy) > 3 and len(by_dag) > 1 else ""
    seen = f" Held by {some(names, 3)}.{summary}" if busy else ""
    return seen + unseen * (len(busy) < len(holders))


def _wait_or(full: Full, cure: str) -> str:
    return f"Wait, or {cure}." if full.capacity else f"{cure[0].upper()}{cure[1:]}."

"""Looking at a watched run: what it has missed, what it is about to, and when to look again.

A look reads the run's records and not its memory, so it is the same for a run that is under way,
has failed or does not exist, and the end of a task costs nothing here.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from tradewind.core import alerts, callbacks, dags, deadlines, expected_runs, repairs, watches
from tradewind.core.deadlines import Deadline
from tradewind.core.forecast import Forecast, forecast
from tradewind.core.history import RUNS_TO_WARN, History, summarize
from tradewind.core.questions import RunLoaded, StandingFound
from tradewind.core.world import Dag, SlaKey, World
from tradewind.model.records import RunRecord
from tradewind.model.slas import NO_RUN, SlaRecord
from tradewind.model.spec import DagSpec
from tradewind.model.states import CallbackKind
from tradewind.model.text import some_of

CANNOT_JUDGE = "an SLA cannot be judged, after this error:"

_MOST_NAMED = 10
_ROUNDING = 0.001


class _Look(NamedTuple):
    dag: Dag
    loaded: RunLoaded
    found: StandingFound

    @property
    def spec(self) -> DagSpec:
        return self.loaded.spec(self.dag.spec)

    @property
    def as_of(self) -> datetime:
        return self.found.asked.as_of


def on_timer(world: World, key: SlaKey, as_of: datetime) -> None:
    dag, run_id = world.dags[key[0]], key[1]
    if run_id is None:
        with _contained(world, dag):
            expected_runs.follow(world, dag)
    elif run_id in dag.watches:
        watches.ask(world, dag, run_id, as_of)


def on_found(world: World, found: StandingFound) -> None:
    with _contained(world, dag := world.dags[found.asked.watch.run.dag_id]):
        _judge(world, dag, found)


@contextmanager
def _contained(world: World, dag: Dag) -> Iterator[None]:
    """Setting the DAG aside would stop its runs, and the same look would still fail."""
    try:
        yield
    except Exception as error:
        world.changes.notices.append(f"DAG {dag.record.dag_id}: {CANNOT_JUDGE} {error!r}")


def _judge(world: World, dag: Dag, found: StandingFound) -> None:
    watch = found.asked.watch
    run_id = watch.run.run_id
    if run_id not in dag.watches:
        return
    if found.past is not None:
        dag.history, dag.history_read_at = summarize(dag.spec, found.past), world.now
    if found.run is None and (watch.run.id or found.is_date_taken or dag.record.is_paused):
        watches.drop(world, dag, run_id)
        return
    loaded = found.run if isinstance(found.run, RunLoaded) else _imagined(dag, watch.run)
    look = _Look(dag, loaded, found)
    missed = {row.subject for row in found.told if not row.is_warning}
    every = deadlines.of_run(look.spec, watch, loaded.record, loaded.tasks, found.runtimes)
    unmet = [each for each in every if not each.is_met and each.subject not in missed]
    if due := [each for each in unmet if each.at <= look.as_of]:
        _miss(world, look, due)
    if ahead := [each for each in unmet if each.at > look.as_of]:
        watches.look_at(world, dag, run_id, _look_ahead(world, look, ahead))
    elif loaded.record.id not in world.runs:
        watches.drop(world, dag, run_id)


def _imagined(dag: Dag, run: RunRecord) -> RunLoaded:
    return RunLoaded(run, repairs.lacking(dag.spec, RunLoaded(run, [])))


def _miss(world: World, look: _Look, due: list[Deadline]) -> None:
    dag, run = look.dag, look.loaded.record
    cause = f"{_names(due)} had not succeeded by the deadline. {_circumstance(look, due)}".strip()
    rows = _record(world, run, due, cause, is_warning=False)
    of_tasks = [row for row, each in zip(rows, due, strict=True) if each.task_id]
    if of_tasks and CallbackKind.SLA_MISS in look.spec.callbacks:
        callbacks.of_misses(world, dag, run, CallbackKind.SLA_MISS, of_tasks)
    for row, each in zip(rows, due, strict=True):
        if not each.task_id:
            callbacks.of_misses(world, dag, run, CallbackKind.DEADLINE, [row])
    alerts.of_deadlines(world, look.spec, rows[0], due, due)


def _look_ahead(world: World, look: _Look, ahead: list[Deadline]) -> datetime:
    """Warn of those that are at risk, and give the moment of the next look."""
    history, as_of = look.dag.history, look.as_of
    warnings = [row for row in look.found.told if row.is_warning]
    subjects, moments = {row.subject for row in warnings}, {row.deadline for row in warnings}
    # Tasks that share a deadline, as by `default_args`, share its one warning.
    unwarned = [each for each in ahead if each.subject not in subjects and each.at not in moments]
    if not unwarned or not history or history.runs < RUNS_TO_WARN:
        return ahead[0].at
    run, tasks = look.loaded.record, look.loaded.tasks
    foreseen = forecast(look.spec, run, tasks, history.brisk, as_of)
    slips = {each: foreseen.slips_at(each.task_id, each.at) for each in unwarned}
    now = as_of.timestamp() + _ROUNDING
    at_risk = [each for each in unwarned if each.has_failed or slips[each] <= now]
    moments = {each.at for each in at_risk}
    if at_risk:
        rows = _record(world, run, at_risk, _risk(look, at_risk, foreseen, history), True)
        concerned = [each for each in unwarned if each.at in moments]
        alerts.of_deadlines(world, look.spec, rows[0], at_risk, concerned)
    looks = (
        max(datetime.fromtimestamp(slips[each], UTC), watches.after_a_gap(as_of, each.at))
        for each in unwarned
        if each.at not in moments and slips[each] < each.at.timestamp()
    )
    return min([ahead[0].at, *looks])


def _record(
    world: World, run: RunRecord, which: list[Deadline], cause: str, is_warning: bool
) -> list[SlaRecord]:
    rows = [
        SlaRecord(
            id=next(world.ids),
            dag_id=run.dag_id,
            run_id=run.run_id,
            subject=each.subject,
            is_warning=is_warning,
            deadline=each.at,
            at=world.now,
            cause=cause,
            logical_date=run.logical_date,
            data_interval_end=run.data_interval_end,
            run_after=run.run_after,
        )
        for each in which
    ]
    world.changes.slas += rows
    what = "SLA at risk" if is_warning else "SLA missed"
    world.changes.notices.append(f"{what} in {run.dag_id} {run.run_id}: {cause}")
    return rows


def _risk(look: _Look, at_risk: list[Deadline], foreseen: Forecast, history: History) -> str:
    sentences = [f"{_names(at_risk)} will probably miss the deadline."]
    if not (first := at_risk[0]).has_failed:
        end = datetime.fromtimestamp(foreseen.of(first.task_id).end, UTC)
        path = " > ".join(foreseen.critical_path(first.task_id)[-_MOST_NAMED:])
        sentences.append(
            f"At the pace of the quicker of the last {history.runs} runs, the end comes no "
            f"sooner than {end:%Y-%m-%d %H:%M:%S} UTC, by way of {path}."
        )
    return " ".join([*sentences, _circumstance(look, at_risk)]).strip()


def _names(which: Sequence[Deadline]) -> str:
    text = some_of([each.task_id or f"the run ({each.subject})" for each in which], _MOST_NAMED)
    if not which[0].task_id:
        return "T" + text[1:]
    return f"Task {text}" if len(which) == 1 else f"Tasks {text}"


def _circumstance(look: _Look, which: Sequence[Deadline]) -> str:
    if isinstance(look.found.run, str):
        return f"The run {look.found.run}."
    if look.loaded.record.id == NO_RUN:
        return f"The run has not been created: {_why_absent(look.dag, look.loaded.record)}"
    if any(each.has_failed for each in which):
        return "There has been a failure, which needs a repair."
    return ""


def _why_absent(dag: Dag, run: RunRecord) -> str:
    last = dag.record.last_interval_start
    if last and run.logical_date and last >= run.logical_date:
        return "catch-up is off, and the schedule has gone on to a later date."
    if not dag.has_file:
        return "the DAG's file has gone. No later run is expected until it is back."
    if dag.record.error:
        return f"the DAG has an error. {dag.record.error}"
    if not dags.has_room(dag):
        return f"the DAG is at its max_active_runs of {dag.spec.max_active_runs}."
    return "the schedule has not come to its date."

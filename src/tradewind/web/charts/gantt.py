"""One run in time: when each task waited, when it ran, and when the rest should."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from tradewind.model.records import RunRecord
from tradewind.model.states import FINISHED_STATES, Outcome
from tradewind.operations import forecasts
from tradewind.operations.browsing import glances
from tradewind.operations.browsing.glances import Span, Stretch
from tradewind.operations.browsing.runs import spec_of
from tradewind.operations.browsing.view import View
from tradewind.operations.forecasts import RunForecast, TaskForecast
from tradewind.web import states
from tradewind.web.charts.axes import Bar, TimeAxis
from tradewind.web.clock import Clock

ROWS = 100

_MOST_BARS = 40  # in a row. More, as of a mapped task, are drawn as one.
_FAILURES = Outcome.FAILED, Outcome.FAILED_FOR_GOOD


class Row(NamedTuple):
    task_id: str
    state: str | None
    is_critical: bool
    bars: list[Bar]
    span: Span


class Gantt(NamedTuple):
    rows: list[Row]
    total: int
    axis: TimeAxis
    forecast: RunForecast


def gantt(view: View, run: RunRecord, clock: Clock, *, only_critical: bool, offset: int) -> Gantt:
    forecast = forecasts.in_brief(view.database, run, spec_of(view, run))
    critical = set(forecast.critical_path)
    spans = {s.task_id: s for s in glances.spans(view, [run])}
    tasks = [t for t in forecast.tasks if t.task_id in critical or not only_critical]
    shown = sorted(tasks, key=lambda task: task.start)[offset:][:ROWS]
    names = [task.task_id for task in shown]
    counts, stretches = glances.states(view, [run], names), dict[str, list[Stretch]]()
    for stretch in glances.stretches(view, run, names):
        stretches.setdefault(stretch.task_id, []).append(stretch)
    known = (moment for span in spans.values() for moment in span[2:])
    earlier = (each[0].queued_at for each in stretches.values())
    coming = (d.deadline for d in forecast.deadlines if d.status in ("at_risk", "tight", "missed"))
    moments = [
        run.start_date,
        run.end_date or clock.now,
        forecast.finish,
        *known,
        *earlier,
        *coming,
    ]
    axis = TimeAxis(list(filter(None, moments)), clock)
    rows = []
    for task in shown:
        state = next(iter(states.together([counts.get((run.id, task.task_id), {})])), None)
        span, its = spans[task.task_id], stretches.get(task.task_id, [])
        bars = list(_bars(axis, task, span, its, state, clock.now))
        rows.append(Row(task.task_id, state, task.task_id in critical, bars, span))
    return Gantt(rows, len(tasks), axis, forecast)


def _bars(
    axis: TimeAxis,
    task: TaskForecast,
    span: Span,
    stretches: Sequence[Stretch],
    state: str | None,
    now: datetime,
) -> Iterator[Bar]:
    """Waiting is drawn under the whole of it, and shows wherever no process ran."""
    end = span.end if task.is_finished and span.end else now
    if began := min(
        filter(None, (span.ready, span.start, *(s.queued_at for s in stretches))), default=None
    ):
        yield axis.bar("waiting", began, end, "Ready, until its end")
    if not task.is_finished and task.past_runs and task.finish > now:
        yield axis.bar("foreseen", max(task.start, now), task.finish, "Forecast")
    if 0 < len(stretches) <= _MOST_BARS:
        for each in stretches:
            kind = "failed" if each.outcome in _FAILURES else "success" if each.end else "running"
            if each.start:
                yield axis.bar(
                    kind, each.start, each.end or now, "Failed" if kind == "failed" else "Ran"
                )
    elif span.start:
        yield axis.bar(
            state if state in FINISHED_STATES and state else "running", span.start, end, "Ran"
        )

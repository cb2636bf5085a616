"""Asking a timetable of the user's for its next runs, since the scheduler runs no user code."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice

from msgspec.structs import replace

from tradewind.model.schedule import Custom, Interval, RunTimes
from tradewind.model.spec import MAX_ID_LENGTH, DagSpec
from tradewind.model.states import RunType
from tradewind.model.text import storable
from tradewind.protocol.requests import GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk import tracebacks
from tradewind.sdk.timetables import DagRunInfo, DataInterval, TimeRestriction, Timetable
from tradewind.sdk.timezone import convert_to_utc, plain_utc
from tradewind.timetables import timetable_for

# Enough to last until the file is parsed again, which asking the store makes it be.
_MOST_RUNS = 500
_HORIZON = timedelta(minutes=10)


def foretold(spec: DagSpec, timetable: Timetable) -> DagSpec:
    if not isinstance(spec.schedule, Custom):
        return spec
    stored = ask(GetDag(dag_id=spec.dag_id))
    last = stored.record.last_interval if stored else None
    horizon = datetime.now(UTC) + _HORIZON
    return with_answers(spec, timetable, last, _MOST_RUNS, lambda times: times.run_after > horizon)


def with_answers(
    spec: DagSpec,
    timetable: Timetable,
    last: Interval | None,
    most: int,
    is_enough: Callable[[RunTimes], bool],
) -> DagSpec:
    """The spec, with the runs that follow `last` written into its schedule."""
    upcoming: list[RunTimes | None] = []
    error, began = None, datetime.now(UTC)
    try:
        for times in islice(_runs_after(last, timetable, spec), most):
            upcoming.append(times)  # one by one, to keep those from before an error
            if times and is_enough(times):
                break
    except Exception as raised:
        error = f"{type(timetable).__name__} raised {tracebacks.summary(raised)}"
    due = sum(bool(times and times.run_after <= began) for times in upcoming)
    summary = timetable_for(spec.schedule).summary
    return replace(spec, schedule=Custom(summary, last, tuple(upcoming), error, due))


def _runs_after(
    last: Interval | None, timetable: Timetable, spec: DagSpec
) -> Iterator[RunTimes | None]:
    bounds = spec.restriction
    earliest, latest = convert_to_utc(bounds.earliest), convert_to_utc(bounds.latest)
    restriction = TimeRestriction(earliest, latest, bounds.catchup)
    while info := timetable.next_dagrun_info_v2(
        last_dagrun_info=_info_of(last), restriction=restriction
    ):
        times = _times_of(info, timetable, spec)
        if last and times.interval.start <= last.start:
            raise ValueError(
                f"after the run for {last.start} it gave {times.interval.start}. "
                "Each interval must start later than the last."
            )
        yield times
        last = times.interval
    yield None


def _info_of(last: Interval | None) -> DagRunInfo | None:
    return DagRunInfo.interval(*map(convert_to_utc, (last.start, last.end))) if last else None


def _times_of(info: DagRunInfo, timetable: Timetable, spec: DagSpec) -> RunTimes:
    start, end = map(convert_to_utc, info.data_interval)
    moment = {"logical_date": start} if spec.rules == 2 else {"run_after": info.run_after}
    run_id = timetable.generate_run_id(
        run_type=RunType.SCHEDULED, data_interval=DataInterval(start, end), **moment
    )
    if not run_id or storable(run_id, MAX_ID_LENGTH) != run_id:
        raise ValueError(f"a run id must be text of 1 to {MAX_ID_LENGTH} characters.")
    return RunTimes(Interval(plain_utc(start), plain_utc(end)), plain_utc(info.run_after), run_id)

"""What loads, and would still surprise its author. The loader's own warnings are not repeated."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from itertools import takewhile

from msgspec.structs import replace

from tradewind.loader.slips import STARTS_AT_IMPORT
from tradewind.model.schedule import Continuous, Custom, Never, Restriction, Schedule
from tradewind.model.spec import DagSpec
from tradewind.operations.checking.holdings import Holdings
from tradewind.timetables import InvalidSchedule
from tradewind.timetables.series import series

LONG_CATCHUP = 1000  # runs
_SAMPLE_RUNS, _SAMPLE_SPAN = 10, timedelta(weeks=1)
MOVING_START = (
    "start_date is worked out from the clock, so it moves whenever the file is parsed, and runs "
    "may be passed over or never come due. Give a fixed date."
)


def minds_a_moving_start(spec: DagSpec) -> bool:
    is_told = STARTS_AT_IMPORT in spec.warnings
    return not is_told and not isinstance(spec.schedule, Never | Continuous)


def long_catchup(spec: DagSpec, held: Holdings, now: datetime) -> str | None:
    bounds = spec.restriction
    since = held.resumes_at.get(spec.dag_id, bounds.earliest)
    if not (bounds.catchup and since) or isinstance(spec.schedule, Custom):
        return None
    since = max(since, bounds.earliest or since)
    if (count := _runs_due(spec.schedule, replace(bounds, earliest=since), now)) < LONG_CATCHUP:
        return None
    return (
        f"It would catch up on roughly {float(f'{count:.1g}'):,.0f} runs. Give it catchup=False, "
        "unpause it with --from-next-tick, or import its history first."
    )


@cache
def _runs_due(schedule: Schedule, bounds: Restriction, now: datetime) -> float:
    """At the pace of the first ones: to count them all would take longer than the imports."""
    end, first, count = min(now, bounds.latest or now), None, 0
    with suppress(InvalidSchedule):
        for times in takewhile(lambda times: times.run_after <= now, series(schedule, bounds, now)):
            first = first or times.interval.start
            span = times.interval.start - first
            if count == LONG_CATCHUP or (count >= _SAMPLE_RUNS and span >= _SAMPLE_SPAN):
                return count * ((end - first) / span)
            count += 1
    return count

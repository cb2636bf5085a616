"""The runs that a DAG's schedule calls for: from now on, or within a range of dates.

A timetable of the user's own is asked in a child process. If it fails, `InvalidSchedule` is raised
once the runs that it did give have been taken.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import dropwhile, islice, takewhile

from msgspec.structs import replace

from tradewind.model.errors import TradewindError
from tradewind.model.schedule import (
    Custom,
    DeltaInterval,
    DeltaTrigger,
    Interval,
    Restriction,
    RunTimes,
)
from tradewind.parser import enquiries
from tradewind.parser.messages import Enquiry
from tradewind.store.dags import StoredDag
from tradewind.store.database import Database
from tradewind.timetables import InvalidSchedule
from tradewind.timetables.series import series

# Each enquiry imports the DAG's file, so the later ones ask for more.
_FIRST_ENQUIRY, _GROWTH = 50, 10


def upcoming(
    database: Database, dag: StoredDag, now: datetime, last: Interval | None
) -> Iterator[RunTimes]:
    """The scheduled runs that follow `last`, as time goes by from `now`. It may have no end.

    A paused DAG is taken to be unpaused at `now`. Dates that other runs have taken are included.
    """
    record, spec = dag.record, dag.spec
    is_waiting = not record.is_paused and last == record.last_interval
    planned = record.next_run_after if is_waiting else None
    known = series(spec.schedule, spec.restriction, now, last, planned)
    if not isinstance(spec.schedule, Custom):
        yield from known
        return
    with suppress(InvalidSchedule):  # which a fresh answer will repeat, if it is still so
        for times in known:
            yield times
            last = times.interval
    yield from _asked(database, Enquiry(spec.dag_id, last, spec.restriction, _FIRST_ENQUIRY))


def between(
    database: Database, dag: StoredDag, earliest: datetime, latest: datetime, most: int
) -> list[RunTimes]:
    """The runs of a backfill, whatever the DAG's own start date, end date and `catchup`.

    The range is of logical dates, and includes both ends.
    """
    spec = dag.spec
    if isinstance(spec.schedule, Custom):
        bounds = Restriction(earliest, latest, catchup=True)
        given = _asked(database, Enquiry(spec.dag_id, None, bounds, most + 1, until=latest))
    else:
        bounds = Restriction(_first_tick(dag, earliest), catchup=True)
        ticks = series(spec.schedule, bounds, datetime.now(UTC))
        given = dropwhile(lambda times: times.interval.start < earliest, ticks)
    # A timetable of the user's may take no notice of the bounds.
    found = list(islice(takewhile(lambda times: times.interval.start <= latest, given), most + 1))
    if len(found) > most:
        raise TradewindError(
            f"DAG {spec.dag_id!r} has more than {most:,} runs from {earliest.isoformat()} to "
            f"{latest.isoformat()}. Give a shorter range."
        )
    return [times for times in found if times.interval.end >= earliest]


def _first_tick(dag: StoredDag, earliest: datetime) -> datetime:
    """A period counts from the DAG's own runs, or the same days would be run twice."""
    schedule, record = dag.spec.schedule, dag.record
    origin = dag.spec.restriction.earliest
    if not isinstance(schedule, DeltaInterval | DeltaTrigger):
        return earliest
    if not isinstance(schedule.delta, float):  # months, which can only be counted forwards
        return min(origin or earliest, earliest)
    origin = record.last_interval_end or origin or earliest
    period = timedelta(seconds=schedule.delta)
    return earliest + (origin - earliest) % period


def _asked(database: Database, enquiry: Enquiry) -> Iterator[RunTimes]:
    while True:
        answer = enquiries.ask(database, enquiry)
        for times in answer.upcoming:
            if times is None:
                return
            yield times
            enquiry = replace(enquiry, last=times.interval)
        if answer.error:
            raise InvalidSchedule(
                f"The schedule of DAG {enquiry.dag_id!r} cannot be followed: {answer.error}"
            )
        enquiry = replace(enquiry, most=enquiry.most * _GROWTH)

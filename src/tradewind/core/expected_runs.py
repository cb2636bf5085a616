"""Following a schedule as if nothing stood in its way, to watch the runs that are not created."""

from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from tradewind.core import dags, deadlines, watches
from tradewind.core.world import Dag, World
from tradewind.model.records import SlaCursor
from tradewind.model.schedule import (
    Continuous,
    CronInterval,
    CronTrigger,
    DeltaInterval,
    DeltaTrigger,
    Interval,
    RunTimes,
)
from tradewind.timetables import timetable_for

_STEPS_AT_ONCE = 50


def on_loaded(world: World, dag: Dag) -> None:
    """At once, so that the first run of a changed schedule is not blamed for the past."""
    if (cursor := dag.record.sla_cursor) and cursor.since:
        _keep(world, dag, _checked(world, dag, cursor))


def follow(world: World, dag: Dag) -> None:
    cursor = dag.record.sla_cursor or SlaCursor()
    if not dag.has_slas:
        return
    if dag.record.is_paused or (not dag.has_file and not cursor.since):
        # Without a cursor, a DAG that was removed is not loaded again.
        watches.set_cursor(world, dag, SlaCursor() if dag.has_file or dag.watches else None)
        return
    cursor = _checked(world, dag, cursor)
    for _ in range(_STEPS_AT_ONCE):
        if not (following := _step(world, dag, cursor)):
            break
        cursor = following
    else:
        watches.look_at_schedule(world, dag)
    if cursor.next and cursor.next.run_after > world.now:
        watches.look_at(world, dag, None, cursor.next.run_after)
    _keep(world, dag, cursor)


def _keep(world: World, dag: Dag, cursor: SlaCursor) -> None:
    # With no schedule there is no `since`, or one that is added later would owe runs from then.
    watches.set_cursor(world, dag, cursor if cursor.next or cursor.last else SlaCursor())


def _checked(world: World, dag: Dag, cursor: SlaCursor) -> SlaCursor:
    """Against the DAG as it is now. A schedule that has changed owes nothing for the past."""
    since, made = cursor.since, dag.record.last_interval
    if since and not cursor.last and not cursor.next:  # it has just been unpaused
        return _at(dag, since, made)
    if since:
        try:
            times = _successor(dag, since, cursor.last)
        except Exception:  # it is broken, and the run that it last foretold is still expected
            return cursor
        if times == cursor.next or not times or times.run_after > world.now:
            return replace(cursor, next=times)
    return _at(dag, world.now, made)


def _step(world: World, dag: Dag, cursor: SlaCursor) -> SlaCursor | None:
    """Pass one run, if one has been made or is due."""
    since, times, made = cursor.since, cursor.next, dag.record.last_interval
    if not since:
        return None
    if made and (not cursor.last or made.start > cursor.last.start):
        # Not by equality: a schedule of deltas that has been held up goes on at other moments.
        beyond = times and _at(dag, since, times.interval).next
        if not beyond or made.start < beyond.interval.start:
            return _at(dag, since, made)
    if not times or times.run_after > world.now:
        return None
    if times.run_after < since:
        return _at(dag, since, _leap(dag, times, since))
    run = dags.scheduled_run(dag, times)
    if run.run_id not in dag.watches:
        watches.begin(world, dag, run, deadlines.origin_of(run), since=None)
    # A file that has gone may have been retired, so it is missed once and not for ever.
    return _at(dag, since, times.interval) if dag.has_file else SlaCursor()


def _at(dag: Dag, since: datetime, last: Interval | None) -> SlaCursor:
    with suppress(Exception):  # `dags.next_run` reports a schedule that is broken
        return SlaCursor(since, last, _successor(dag, since, last))
    return SlaCursor(since, last)


def _successor(dag: Dag, since: datetime, last: Interval | None) -> RunTimes | None:
    spec = dag.spec
    if isinstance(spec.schedule, Continuous):  # whose next run is due only when it is made
        return None
    moment = max(since, last.end) if last else since
    return timetable_for(spec.schedule).next_run(last, spec.restriction, moment)


def _leap(dag: Dag, times: RunTimes, since: datetime) -> Interval:
    """An interval that was due before `since`, as late as can be found without taking each."""
    schedule, interval = dag.spec.schedule, times.interval
    before = since - timedelta.resolution
    if isinstance(schedule, CronInterval | CronTrigger):
        with suppress(Exception):
            restriction = replace(dag.spec.restriction, catchup=False, latest=None)
            latest = timetable_for(schedule).next_run(interval, restriction, before)
            if latest and latest.run_after < since:
                return latest.interval
    elif isinstance(schedule, DeltaInterval | DeltaTrigger) and isinstance(schedule.delta, float):
        period = timedelta(seconds=schedule.delta)
        shift = (before - times.run_after) // period * period
        return Interval(interval.start + shift, interval.end + shift)
    return interval

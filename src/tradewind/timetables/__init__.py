"""When a schedule calls for runs. Nothing here reads a clock or keeps state.

Feed each answer of `next_run` back as `last`, and logical dates only increase, whatever the clocks
of the schedule's zone do. With catch-up, the intervals of an unchanged interval schedule have no
gap and no overlap. Every time returned is a plain `datetime` in UTC.
"""

from functools import lru_cache

import msgspec

from tradewind.model.schedule import (
    Continuous,
    CronInterval,
    CronTrigger,
    Custom,
    DeltaInterval,
    DeltaTrigger,
    Events,
    Never,
    Once,
    Schedule,
)
from tradewind.timetables.base import InvalidSchedule, Timetable
from tradewind.timetables.by_cron import ByCronInterval, ByCronTrigger
from tradewind.timetables.by_delta import ByDeltaInterval, ByDeltaTrigger
from tradewind.timetables.custom import Foretold
from tradewind.timetables.irregular import AtEvents, BackToBack, OnlyOnce, Unscheduled
from tradewind.timetables.run_ids import run_id_for, scheduled_run_id

__all__ = ["InvalidSchedule", "Timetable", "run_id_for", "scheduled_run_id", "timetable_for"]


def timetable_for(schedule: Schedule) -> Timetable:
    """Raises `InvalidSchedule` for a schedule that cannot be followed."""
    # Not cached by the schedule itself, for which `run_immediately=True` equals one second.
    return _timetable_for(msgspec.msgpack.encode(schedule))


@lru_cache(maxsize=4096)
def _timetable_for(encoded: bytes) -> Timetable:
    schedule: Schedule = msgspec.msgpack.decode(encoded, type=Schedule)
    match schedule:
        case Never():
            return Unscheduled()
        case Once():
            return OnlyOnce()
        case Continuous():
            return BackToBack()
        case CronInterval():
            return ByCronInterval(schedule)
        case CronTrigger():
            return ByCronTrigger(schedule)
        case DeltaInterval():
            return ByDeltaInterval(schedule)
        case DeltaTrigger():
            return ByDeltaTrigger(schedule)
        case Events():
            return AtEvents(schedule)
        case Custom():
            return Foretold(schedule)

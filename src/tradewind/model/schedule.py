"""Schedules, and the runs that they call for.

Schedules are stored under their class names, so each only ever gains fields that have defaults.
A time zone is an IANA name, or a fixed offset such as `+05:30`.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct

# Which Airflow major's behaviour a DAG gets. Airflow 1 is read as 2.
Rules = Literal[2, 3]


class Interval(Struct, frozen=True):
    start: datetime
    end: datetime


class RunTimes(Struct, frozen=True):
    """One scheduled run. Its logical date is the start of its interval."""

    interval: Interval
    run_after: datetime
    run_id: str | None = None  # if a timetable of the user's has chosen one


class Restriction(Struct, frozen=True):
    """The bounds that a DAG puts on the logical dates of its scheduled runs."""

    earliest: datetime | None = None
    latest: datetime | None = None
    catchup: bool = False


class Never(Struct, frozen=True, tag=True):
    """Runs only when triggered."""


class Once(Struct, frozen=True, tag=True):
    """Runs once, at the start date."""


class Continuous(Struct, frozen=True, tag=True):
    """Runs again as soon as the last run has ended."""


class CalendarDelta(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A `dateutil.relativedelta`: plural fields are added, singular ones replace."""

    months: int = 0
    leapdays: int = 0
    seconds: float = 0.0
    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None  # 0 is Monday
    nth_weekday: int | None = None
    hour: int | None = None
    minute: int | None = None
    second: int | None = None
    microsecond: int | None = None


Delta = float | CalendarDelta  # always added in UTC


class CronInterval(Struct, frozen=True, tag=True):
    """Each run covers the time from one tick to the next, and is due at the end of it."""

    expression: str
    timezone: str = "UTC"


class CronTrigger(Struct, frozen=True, tag=True):
    """Runs at each tick of any of the expressions, and covers the `interval` before the tick."""

    expressions: tuple[str, ...]
    timezone: str = "UTC"
    interval: Delta = 0.0
    # Whether a DAG with no start date and no run yet runs the tick that has just passed: always,
    # if it is at most so many seconds old, or (False) if it is within a tenth of the period.
    run_immediately: bool | float = False


class DeltaInterval(Struct, frozen=True, tag=True):
    """Each run covers one `delta`, and is due at the end of it."""

    delta: Delta


class DeltaTrigger(Struct, frozen=True, tag=True):
    """Runs every `delta`, and covers the `interval` before that moment."""

    delta: Delta
    interval: Delta = 0.0


class Events(Struct, frozen=True, tag=True):
    """Runs at each of the listed moments."""

    moments: tuple[datetime, ...]
    restrict_to_events: bool = False  # a manual run takes the date of the latest event
    description: str | None = None


class Custom(Struct, frozen=True, tag=True):
    """A timetable class of the user's, and what it said when the parser last asked it."""

    summary: str
    after: Interval | None = None  # the last scheduled run at that time
    upcoming: tuple[RunTimes | None, ...] = ()  # in order; None where it has no more
    error: str | None = None  # what it raised in place of a further answer
    due: int = 0  # how many of `upcoming` were due already

    def successors(self) -> dict[Interval | None, RunTimes | None]:
        before = [self.after, *(times.interval for times in self.upcoming if times)]
        return dict(zip(before, self.upcoming, strict=False))


Schedule = (
    Never | Once | Continuous | CronInterval | CronTrigger | DeltaInterval | DeltaTrigger | Events
    | Custom
)  # fmt: skip

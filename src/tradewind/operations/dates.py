"""Reading a date as a person types it, and refusing one that would have to be guessed.

dateutil reads the date and the time, but is given each alone: left to itself it fills in missing
parts, drops unknown zones, and takes `UTC+2` to be west of Greenwich.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.text import storable
from tradewind.timetables.zones import instants, zone_named

_LONGEST = 100
_DAYS_FROM_NOW = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMES_OF_UTC = "utc", "gmt", "z"
_WORDS = parser.parserinfo()

# All of these are matched against lower-case text.
_PLACE = re.compile(r"\[?([a-z]+(?:/[a-z][\w+-]*)+)\]?")
_OFFSET = re.compile(
    # A minus is a sign only after a time or a space: elsewhere it is a hyphen in the date.
    r"(?:(?:utc|gmt) ?|(?P<kept>\dt[\d:.,]+|:\d\d(?:[.,]\d+)?|[ap]m| )|(?=\+))"
    r"(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?= |$)"
)
_WORD = re.compile(r"\(?([a-z]+)\)?")
_ISO = re.compile(r"\d{4}(-\d\d-\d\d|\d{4}|-?w\d\d-?\d|-\d{3})([t ]\d\d[\d:.,]*)?")
_TIME = re.compile(
    r"(?:(?<=\d)t|\bat |(?<![\w:]))"
    r"(\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?|\d\d? ?[ap]\.?m\b\.?)(?![\w:])"
)


class NotADate(TradewindError):
    """Text that may well be something else, such as a run id."""


class _Unclear(Exception):
    """Holds the rest of a sentence about a date: the cause, and the cure."""


def read(text: str, default_zone: tzinfo, now: datetime) -> datetime:
    """In UTC."""
    shown = repr(storable(text.strip(), 60))
    try:
        if len(text) > 10 * _LONGEST or len(tidy := " ".join(text.lower().split())) > _LONGEST:
            raise ValueError("too long")
        return _read(tidy, default_zone, now)
    except _Unclear as reason:
        raise TradewindError(f"{shown} {reason}") from None
    except (ValueError, OverflowError):
        raise NotADate(
            f"{shown} is not a date. Write one as 2026-04-09, 9 April 2026 14:00 or "
            "2026-04-09T14:00:00+02:00."
        ) from None


def zone_name(text: str) -> str:
    """The name of a zone as it is stored, whatever its letter case."""
    name = storable(text.strip(), _LONGEST)
    name = "UTC" if name.lower() in _NAMES_OF_UTC else _zones().get(name.lower(), name)
    try:
        zone_named(name)
    except TradewindError as error:
        raise TradewindError(f"{error}{did_you_mean(name, _zones().values())}") from None
    return name


def _read(text: str, default_zone: tzinfo, now: datetime) -> datetime:
    text, name = _without_place(text)
    text, offset = _without_offset(text)
    if not name:
        text, name = _without_abbreviation(text)
    zone = _zone_called(name) if name else None
    if text == "now":
        return now
    wall = _wall(text, now.astimezone(offset or zone or default_zone).date())
    if offset:
        moment = wall.replace(tzinfo=offset).astimezone(UTC)
        if name and moment not in (instants(wall, zone) if zone else _meanings(name, wall)):
            raise _Unclear("has an offset that its time zone does not have then. Keep one of them.")
        return moment
    return _by_abbreviation(name, wall) if name and not zone else _in(zone or default_zone, wall)


def _without_place(text: str) -> tuple[str, str | None]:
    found = _PLACE.search(text)
    return (_without(found), found[1]) if found else (text, None)


def _without_offset(text: str) -> tuple[str, tzinfo | None]:
    if not (found := _OFFSET.search(text)):
        return text, None
    size = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return _without(found, found["kept"] or ""), timezone(-size if found["sign"] == "-" else size)


def _without_abbreviation(text: str) -> tuple[str, str | None]:
    for found in _WORD.finditer(text):
        word = found[1]
        meanings = _WORDS.month(word), _WORDS.weekday(word), _WORDS.ampm(word)
        is_known = _WORDS.jump(word) or word in ("w", "now", *_DAYS_FROM_NOW)
        if not is_known and meanings == (None, None, None):
            return _without(found), word
    return text, None


def _without(found: re.Match[str], kept: str = "") -> str:
    text = f"{found.string[: found.start()]}{kept} {found.string[found.end() :]}"
    return " ".join(text.split()).strip(", ")


def _zone_called(name: str) -> tzinfo | None:
    """None for an abbreviation, which may mean different things at different times."""
    if name in _NAMES_OF_UTC:
        return UTC
    if "/" not in name and name in _abbreviations():
        return None
    if name in _zones():
        return ZoneInfo(_zones()[name])
    if "/" not in name:
        raise ValueError(name)
    raise _Unclear(
        f"names an unknown time zone.{did_you_mean(name, _zones().values())} Give an IANA name "
        "such as Europe/Paris, or an offset."
    )


def _wall(text: str, today: date) -> datetime:
    if _ISO.fullmatch(text):
        return parser.isoparse(text.upper())
    clock = time()
    if found := _TIME.search(text):
        text, clock = _without(found), parser.parse(found[1]).time()
    if text in _DAYS_FROM_NOW:
        return datetime.combine(today + timedelta(days=_DAYS_FROM_NOW[text]), clock)
    if found and not text:
        raise _Unclear("has no date. Put one before it, or `today`.")
    return datetime.combine(_day(text), clock)


def _day(text: str) -> date:
    if _ISO.fullmatch(text) and " " not in text and "t" not in text:
        return parser.isoparse(text.upper()).date()
    tokens = re.findall(r"\d+|[a-z]+", text)
    parts = [token for token in tokens if token.isdecimal() or _WORDS.month(token)]
    weekdays = [token for token in tokens if _WORDS.weekday(token) is not None]
    others = {*tokens} - {*parts, *weekdays}
    is_plain = re.fullmatch(r"[a-z\d ,./-]+", text) and all(map(_WORDS.jump, others))
    if not is_plain or len(parts) not in (2, 3) or re.search(r"\d{5}", text):
        raise ValueError(text)
    years = [int(part) for part in parts if part.isdecimal() and len(part) == 4]
    if len(parts) < 3 or not years:
        raise _Unclear(
            "leaves something to be guessed. Give the day, the month and all four digits of the "
            "year, as in 2026-04-09."
        )
    # Nobody puts the day before the month when the year comes first.
    orders = [False] if len(parts[0]) == 4 else [True, False]
    days = [parser.parse(" ".join(parts), dayfirst=order).date() for order in orders]
    if [days[0].year] != years:
        raise ValueError(text)
    if len({*days}) > 1:
        readings = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
        raise _Unclear(
            f"cannot be read in only one way: it may be {readings}. Write {days[0]} or {days[1]}."
        )
    if any(_WORDS.weekday(word) != days[0].weekday() for word in weekdays):
        raise _Unclear(f"has the wrong weekday: {days[0]} is a {days[0]:%A}. Correct one of them.")
    return days[0]


def _in(zone: tzinfo, wall: datetime) -> datetime:
    first, second = instants(wall, zone)
    if first == second:
        return first
    happens = "show that time twice" if first < second else "skip that time"
    choices = " or ".join(each.astimezone(zone).isoformat() for each in sorted((first, second)))
    name = getattr(zone, "key", zone)
    raise _Unclear(f"cannot be read in only one way: clocks in {name} {happens}. Write {choices}.")


def _by_abbreviation(name: str, wall: datetime) -> datetime:
    first, *others = meanings = sorted(_meanings(name, wall))
    if not others:
        return first
    offsets = (timezone(wall.replace(tzinfo=UTC) - each) for each in meanings)
    raise _Unclear(
        f"cannot be read in only one way: {name.upper()} may mean {' or '.join(map(str, offsets))}"
        " on that date. Give the offset, or an IANA name such as Europe/Paris."
    )


def _meanings(abbreviation: str, wall: datetime) -> set[datetime]:
    """By the letter, and by the clocks of the places that use it: people say EST all summer."""
    found = set()
    for zone, offset in _abbreviations()[abbreviation]:
        literal = wall.replace(tzinfo=timezone(offset)).astimezone(UTC)
        local = instants(wall, zone)
        found |= {literal} if literal in local else {literal, *local}
    return found


@cache
def _abbreviations() -> dict[str, list[tuple[ZoneInfo, timedelta]]]:
    """Those in use this year, each with its zones and its offset there."""
    found: dict[str, list[tuple[ZoneInfo, timedelta]]] = {}
    for name in _zones().values():
        with suppress(KeyError, ValueError, OSError):
            for month in 1, 7:
                sample = datetime(
                    datetime.now(UTC).year, month, 15, tzinfo=(zone := ZoneInfo(name))
                )
                uses = found.setdefault((sample.tzname() or "").lower(), [])
                uses.append((zone, sample.utcoffset() or timedelta()))
    return found


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}

"""A schedule that someone is thinking of, and the DAG that it would make."""

import re
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta
from msgspec import Struct
from msgspec.structs import replace

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.model.schedule import Custom, Restriction, Rules, Schedule
from tradewind.model.spec import DagSpec
from tradewind.model.text import storable
from tradewind.operations import dates
from tradewind.sdk import rules
from tradewind.sdk.built_in_timetables import create_timetable
from tradewind.sdk.timezone import default_timezone, timezone_name

_LONGEST = 500
_UNITS = {
    "seconds": "s sec secs second",
    "minutes": "m min mins minute",
    "hours": "h hr hrs hour",
    "days": "d day",
    "weeks": "w week",
    "months": "mo month",
    "years": "y year",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in (unit, *words.split())}
_AMOUNT = r"(?P<count>\d{1,9}(?:\.\d+)?)"
_TYPED = re.compile(rf"{_AMOUNT} ?(?P<unit>[a-z]+),? ?")
_AS_CODE = re.compile(rf"(?P<unit>[a-z]+) ?= ?{_AMOUNT},? ?")
_CALL = re.compile(r"(?:\w+\.)?(?:time|relative)delta\((.*)\)")


class Draft(Struct, frozen=True, kw_only=True):
    """What is None stays as the DAG has it or, with no DAG, takes its default."""

    schedule: str | None = None  # a cron expression, a preset, a duration or `None`
    rules: Rules | None = None
    timezone: str | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool | None = None


def new_dag(draft: Draft) -> DagSpec:
    if draft.schedule is None:
        raise TradewindError("Name a DAG, or give a schedule such as --schedule '0 2 * * *'.")
    rule_set = rules.choose("", draft.rules, by_import_path=3)
    blank = DagSpec(
        dag_id="",
        rules=rule_set.major,
        rules_guessed=rule_set.basis is not rules.Basis.STATED,
        restriction=Restriction(catchup=rule_set.default_of(settings.CATCHUP_BY_DEFAULT)),
        timezone=timezone_name(default_timezone()),
        max_active_runs=settings.MAX_ACTIVE_RUNS_PER_DAG.get(),
    )
    return edited(blank, draft)


def edited(spec: DagSpec, draft: Draft) -> DagSpec:
    old = spec.restriction
    restriction = Restriction(
        draft.start_date or old.earliest,
        draft.end_date or old.latest,
        old.catchup if draft.catchup is None else draft.catchup,
    )
    spec = replace(spec, restriction=restriction)
    if draft.schedule is None:
        if draft.rules or draft.timezone:
            raise TradewindError(
                "A rule set or a time zone changes how a schedule is read. Give the schedule too."
            )
        if isinstance(spec.schedule, Custom) and restriction != old:
            return replace(spec, schedule=Custom(spec.schedule.summary))  # to be asked afresh
        return spec
    if draft.rules:
        spec = replace(spec, rules=draft.rules, rules_guessed=False)
    if draft.timezone:
        spec = replace(spec, timezone=dates.zone_name(draft.timezone))
    return replace(spec, schedule=_schedule(draft.schedule, spec), awaits=None)


def _schedule(text: str, spec: DagSpec) -> Schedule:
    if len(text) > _LONGEST:
        raise TradewindError(f"The schedule has more than {_LONGEST} characters. Shorten it.")
    text = " ".join(storable(text).split())
    basis = rules.Basis.IMPORT_PATH if spec.rules_guessed else rules.Basis.STATED
    default_of = rules.RuleSet(spec.rules, basis).default_of
    period = _period(text.lower())
    return create_timetable(
        period if period is not None else None if text.lower() == "none" else text,
        spec.timezone,
        cron_intervals=default_of(settings.CREATE_CRON_DATA_INTERVALS),
        delta_intervals=default_of(settings.CREATE_DELTA_DATA_INTERVALS),
    ).to_schedule()


def _period(text: str) -> timedelta | relativedelta | None:
    """Of `90m`, `1 day 6 hours` or `timedelta(hours=6)`. None for what is no period."""
    call = _CALL.fullmatch(text)
    pattern, terms = (_AS_CODE, call[1]) if call else (_TYPED, text)
    found = [(_UNIT_OF.get(m["unit"], ""), float(m["count"])) for m in pattern.finditer(terms)]
    amounts = dict(found)
    if not call and (not found or pattern.sub("", terms)):
        return None
    try:
        if pattern.sub("", terms) or len(amounts) < len(found):
            raise ValueError(text)
        if amounts.keys() & {"months", "years"}:
            return relativedelta(**amounts)  # type: ignore[arg-type]
        return timedelta(**amounts)
    except (TypeError, ValueError, OverflowError):
        raise TradewindError(
            f"{text!r} is not a period that can be used. Give one such as '90m', '1 day 6 hours', "
            "'3 months' or 'timedelta(hours=6)'."
        ) from None

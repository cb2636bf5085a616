"""Things that Airflow accepts, and that an author is unlikely to mean."""

import difflib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from tradewind.model.schedule import CalendarDelta, DeltaInterval, DeltaTrigger
from tradewind.model.states import CallbackKind
from tradewind.sdk.arguments import as_list
from tradewind.sdk.dag import DAG
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import OPTION_NAMES, argument_names

STARTS_AT_IMPORT = (
    "start_date is the moment of the import, so it moves on whenever the file is parsed, "
    "and a scheduled run may never come due. Give a fixed date."
)

_JUST_NOW = timedelta(minutes=1)
_DAYS_OF_EVERY_MONTH = 28
_LIMITS = (
    "max_active_runs",
    "max_active_tasks",
    "max_active_tis_per_dag",
    "max_active_tis_per_dagrun",
)
_SWITCHES = "catchup", "is_paused_upon_creation", "depends_on_past", "wait_for_downstream"


def slips_in(dag: DAG) -> Iterator[str]:
    yield from _misspelt_defaults(dag)
    yield from _of_dates(dag)
    yield from _of_values(dag)
    if dag.schedule_interval != dag.schedule:
        yield (
            "Assigning to schedule_interval does not change when the DAG runs. "
            "Pass it to the DAG itself: DAG(..., schedule=...)."
        )
    # Through `default_args`, one slip may be in every task.
    first_with: dict[str, str] = {}
    for task in dag.tasks:
        for slip in _of_values(task):
            first_with.setdefault(slip, task.task_id)
    for slip, task_id in first_with.items():
        yield f"In task {task_id}, {slip}"


def _misspelt_defaults(dag: DAG) -> Iterator[str]:
    """Any other key may be meant for an operator that only another DAG uses."""
    if dag.default_args.keys() <= OPTION_NAMES:
        return
    classes = {getattr(task, "operator_class", type(task)) for task in dag.tasks}
    known = OPTION_NAMES.union(*map(argument_names, classes))
    for name in sorted(map(str, dag.default_args.keys() - known)):
        for meant in difflib.get_close_matches(name.lower(), OPTION_NAMES, n=1, cutoff=0.85):
            yield f"{name} in default_args has no effect: no task takes it. Did you mean {meant!r}?"


def _of_values(owner: DAG | AbstractOperator) -> Iterator[str]:
    # Not `getattr`: an operator may compute an attribute of such a name only when it runs.
    given = vars(owner)
    for name in _LIMITS:
        if (limit := given.get(name)) is not None and int(limit) < 1:
            yield f"{name} is {limit}, so nothing that it limits will ever start. Raise it."
    for name in _SWITCHES:
        if isinstance(text := given.get(name), str) and text and text.lower() != "true":
            yield f"{name} is the string {text!r}, which counts as True. Remove the quotes."
    for name in ("on_execute_callback", *CallbackKind):
        if not all(map(callable, as_list(given.get(name) or None))):
            yield f"{name} cannot be called. Give a function, without quotes or parentheses."


def _of_dates(dag: DAG) -> Iterator[str]:
    start = dag.start_date or dag.default_args.get("start_date")
    end = dag.end_date or dag.default_args.get("end_date")
    if not start or not dag.timetable.periodic:
        return
    if end and end < start:
        yield "end_date is before start_date, so the DAG gets no scheduled runs. Correct one."
    # Nobody types a date to the microsecond.
    if start.microsecond and timedelta(0) <= datetime.now(UTC) - start < _JUST_NOW:
        yield STARTS_AT_IMPORT
    schedule = dag.timetable.to_schedule()
    delta = schedule.delta if isinstance(schedule, DeltaInterval | DeltaTrigger) else None
    is_monthly = isinstance(delta, CalendarDelta) and delta.months % 12 and not delta.day
    in_utc, local = start.astimezone(UTC), start.astimezone(dag.timezone)
    if is_monthly and (in_utc.day > _DAYS_OF_EVERY_MONTH or in_utc.month != local.month):
        yield (
            f"Months are added in UTC, where start_date is day {in_utc.day} of its month, so the "
            "day of the runs will drift. Use a cron schedule, such as '0 0 1 * *'."
        )

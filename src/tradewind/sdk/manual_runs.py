"""A run that a person or a task asks for. The command line imports this, so it stays light."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.model.records import RunRecord
from tradewind.model.schedule import Custom
from tradewind.model.spec import MAX_ID_LENGTH, DagSpec
from tradewind.model.states import RunType
from tradewind.model.text import storable
from tradewind.sdk.params import check_conf
from tradewind.timetables import run_id_for, timetable_for


def manual_run(
    spec: DagSpec,
    logical_date: datetime | None,
    conf: Mapping[str, Any],
    interval_at: datetime | None = None,
) -> RunRecord:
    """Its data interval is the last one before `interval_at`, or else before its logical date."""
    check_conf(spec.params, conf)
    now = datetime.now(UTC)
    run = RunRecord(
        dag_id=spec.dag_id,
        run_id=run_id_for(
            RunType.MANUAL, logical_date if spec.rules == 2 and logical_date else now
        ),
        run_type=RunType.MANUAL,
        logical_date=logical_date,
        run_after=now,
        conf=json.dumps(conf).encode(),
    )
    # A timetable of the user's is user code, so the run's tasks ask it for themselves.
    if logical_date and not isinstance(spec.schedule, Custom):
        interval = timetable_for(spec.schedule).manual_interval(interval_at or logical_date)
        run.data_interval_start, run.data_interval_end = interval.start, interval.end
    return run


def checked_run_id(run_id: str) -> str:
    if not run_id.strip() or not run_id.isprintable() or len(run_id) > MAX_ID_LENGTH:
        raise TradewindError(
            f"{storable(run_id, 60)!r} cannot be a run id. "
            f"Use 1 to {MAX_ID_LENGTH} printable characters."
        )
    if not (pattern := settings.RUN_ID_PATTERN.get()).match(run_id):
        raise TradewindError(
            f"Run id {run_id!r} does not match {pattern.pattern}. Choose another, or change "
            f"{settings.RUN_ID_PATTERN}."
        )
    for kind in RunType:
        if kind is not RunType.MANUAL and run_id.startswith(f"{kind}__"):
            raise TradewindError(f"Run ids that begin {kind}__ are reserved. Choose another.")
    return run_id

"""Making a run by hand."""

import logging
import shutil
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection

from tradewind.logs import paths
from tradewind.model.errors import TradewindError
from tradewind.model.events import CreateRun
from tradewind.model.records import MAIN_SHARD, RunRecord
from tradewind.model.schedule import Interval
from tradewind.model.spec import DagSpec
from tradewind.model.states import Trigger
from tradewind.operations import audit, callers, dags
from tradewind.scheduler.shards import TrialShard, lease_of
from tradewind.sdk.manual_runs import checked_run_id
from tradewind.sdk.manual_runs import manual_run as manual_run
from tradewind.store import leading, leases, runs
from tradewind.store.dags import StoredDag
from tradewind.store.database import Database
from tradewind.timetables import InvalidSchedule, timetable_for

_TICKS_TO_LOOK_AHEAD = 1000

log = logging.getLogger(__name__)


def trigger(
    database: Database,
    dag_id: str,
    *,
    conf: dict[str, Any],
    logical_date: datetime | None = None,
    run_id: str | None = None,
    whole_seconds: bool = True,
    run_after: datetime | None = None,
    interval: Interval | None = None,
) -> RunRecord:
    dag = dags.find(database, dag_id)
    now = datetime.now(UTC)
    if dag.spec.rules == 2:  # Airflow 3 lets a run have no date
        logical_date = logical_date or now
    if logical_date and whole_seconds:
        logical_date = logical_date.replace(microsecond=0)
    # Airflow 3's command line takes the interval before now, and its API that before the date.
    is_of_now = dag.spec.rules == 3 and not callers.is_remote()
    run = manual_run(dag.spec, logical_date, conf, interval_at=now if is_of_now else None)
    if run_id is not None:
        run.run_id = checked_run_id(run_id)
    if interval:
        if interval.start > interval.end or not logical_date:
            raise TradewindError(
                "A data interval needs a logical date, and must start before it ends."
            )
        run.data_interval_start, run.data_interval_end = interval.start, interval.end
    run.run_after = max(run_after or run.run_after, logical_date or run_after or now)
    run.triggered_by = Trigger(via) if (via := callers.via()) in list(Trigger) else Trigger.REST_API
    run.triggering_user_name = callers.name()
    if logical_date:
        warn_of_tasks_left_out(dag.spec, logical_date)
        database.transact(partial(_make_way, run=run, shard=TrialShard(dag.spec, logical_date)))
    takes_a_tick = logical_date and _is_still_to_be_scheduled(dag, logical_date, now)
    audit.order(database, CreateRun(run))
    if takes_a_tick:
        log.warning(
            "The schedule has this logical date too, and will now pass over it. This run covers "
            "%s to %s.",
            *(run.data_interval_start, run.data_interval_end),
        )
    with database.read() as connection:
        created = runs.named(connection, dag_id, run.run_id)
        scheduler = leases.holder(connection, lease_of(MAIN_SHARD))
    if dag.record.is_paused:
        log.warning("The DAG is paused. The run waits for: tradewind dags unpause %s", dag_id)
    elif logical_date and logical_date > now:
        log.warning("The run waits until its logical date, %s.", logical_date.isoformat())
    if not scheduler:
        log.warning("No scheduler is running. The run waits for: tradewind standalone")
    return created or run


def _make_way(connection: Connection, run: RunRecord, shard: TrialShard) -> None:
    if (namesake := runs.named(connection, run.dag_id, run.run_id)) and namesake.end_date:
        forget_test(connection, shard)


def forget_test(connection: Connection, shard: TrialShard) -> None:
    """Remove the test run of a DAG and date, with its logs."""
    for name in leading.delete_runs(connection, shard.name, shard.spec.dag_id):
        shutil.rmtree(paths.of_run(shard.spec.dag_id, name), ignore_errors=True)


def warn_of_tasks_left_out(spec: DagSpec, date: datetime) -> None:
    left_out = [t for t in spec.tasks if not (t.start_date or date) <= date <= (t.end_date or date)]
    if left_out:
        log.warning(
            "%d of %d tasks will not run, as %s is outside their start_date and end_date "
            "(task %r: %s to %s). Choose another logical date.",
            *(len(left_out), len(spec.tasks), date.isoformat(), left_out[0].task_id),
            *(left_out[0].start_date or "any time", left_out[0].end_date or "any time"),
        )


def _is_still_to_be_scheduled(dag: StoredDag, date: datetime, now: datetime) -> bool:
    last, timetable = dag.record.last_interval, timetable_for(dag.spec.schedule)
    for _ in range(_TICKS_TO_LOOK_AHEAD):
        try:
            times = timetable.next_run(last, dag.spec.restriction, now)
        except InvalidSchedule:  # which is no reason to refuse a run by hand
            break
        if not times or times.interval.start > date:
            break
        if times.interval.start == date:
            return True
        last = times.interval
    return False

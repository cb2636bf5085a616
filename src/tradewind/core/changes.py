"""What must be written as a result of some events. Several changes to a row are one write."""

from dataclasses import dataclass, field

from tradewind.model.alerts import Alert
from tradewind.model.assets import AssetEventRecord, AssetKey
from tradewind.model.backfills import BackfillDate, BackfillRecord
from tradewind.model.milestones import Milestone
from tradewind.model.records import AttemptRecord, DagRecord, Pool, RunRecord, TaskKey, TaskRecord
from tradewind.model.slas import SlaRecord, Watch
from tradewind.model.spec import DagSpec


@dataclass(slots=True)
class Changes:
    dags: dict[str, DagRecord] = field(default_factory=dict)
    pools: dict[str, Pool | None] = field(default_factory=dict)  # None deletes
    # By DAG id and commit: the specs that runs are pinned to.
    revisions: dict[tuple[str, str | None], DagSpec] = field(default_factory=dict)
    new_runs: dict[int, RunRecord] = field(default_factory=dict)
    runs: dict[int, RunRecord] = field(default_factory=dict)
    new_tasks: dict[TaskKey, TaskRecord] = field(default_factory=dict)
    tasks: dict[TaskKey, TaskRecord] = field(default_factory=dict)
    deleted_tasks: list[TaskKey] = field(default_factory=list)
    cleared_xcoms: list[TaskKey] = field(default_factory=list)
    attempts: list[AttemptRecord] = field(default_factory=list)
    deleted_runs: list[int] = field(default_factory=list)
    reset_dags: list[str] = field(default_factory=list)
    backfills: dict[int, BackfillRecord] = field(default_factory=dict)
    backfill_dates: list[BackfillDate] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    slas: list[SlaRecord] = field(default_factory=list)
    # By DAG id and run id. None deletes.
    watches: dict[tuple[str, str], Watch | None] = field(default_factory=dict)
    asset_events: list[AssetEventRecord] = field(default_factory=list)
    deliveries: list[tuple[int, str]] = field(default_factory=list)  # of an event, to a DAG
    # By DAG: the run that takes the events which wait for it, and what it now listens for.
    takers: dict[str, tuple[int, set[AssetKey]]] = field(default_factory=dict)
    replies: dict[str, str | None] = field(default_factory=dict)  # by key: a refusal, or None
    notices: list[str] = field(default_factory=list)  # for the scheduler's log
    milestones: list[Milestone] = field(default_factory=list)  # for metrics and traces

    def update_run(self, record: RunRecord) -> None:
        if record.id not in self.new_runs:
            self.runs[record.id] = record

    def update_task(self, record: TaskRecord) -> None:
        if (key := record.key) not in self.new_tasks:
            self.tasks[key] = record

    def delete_task(self, key: TaskKey) -> None:
        if not self.new_tasks.pop(key, None):
            self.tasks.pop(key, None)
            self.deleted_tasks.append(key)

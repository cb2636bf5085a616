"""What a DAG can look up about its runs."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, cast

from pendulum import DateTime

from tradewind.model.states import RunState, TaskState
from tradewind.protocol.requests import FindRuns, GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk.timezone import plain_utc

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG
    from tradewind.sdk.execution.dag_run import DagRun
    from tradewind.sdk.execution.task_instance import TaskInstance

_USUAL_LOOK_BACK = timedelta(days=30)


class DagHistory:
    """`sdk.execution` is built on the DAG, so it is imported late here."""

    dag_id: str

    def get_is_paused(self, session: object = None) -> bool | None:
        """None if no parser has found the DAG."""
        stored = ask(GetDag(dag_id=self.dag_id))
        return stored.record.is_paused if stored else None

    is_paused = property(get_is_paused)

    def get_dagrun(
        self,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        session: object = None,
    ) -> "DagRun | None":
        from tradewind.sdk.execution.unstored import run_named

        if not (execution_date or run_id):
            raise TypeError("Say which run is wanted: give execution_date or run_id.")
        dag = cast("DAG", self)
        run = run_named(self.dag_id, run_id, logical_date=execution_date, dag=dag)
        return run if run.id or run in dag._made_runs else None

    def get_last_dagrun(
        self, session: object = None, include_externally_triggered: bool = False
    ) -> "DagRun | None":
        is_manual = None if include_externally_triggered else False
        return next(iter(self._runs(is_manual=is_manual, limit=1)), None)

    def get_latest_execution_date(self, session: object = None) -> DateTime | None:
        return next((run.logical_date for run in self._runs(limit=1)), None)

    latest_execution_date = property(get_latest_execution_date)

    def get_active_runs(self) -> list[DateTime | None]:
        """The logical dates of the runs that are running, oldest first."""
        return [run.logical_date for run in reversed(self._runs(state=RunState.RUNNING))]

    def get_num_active_runs(self, *, only_running: bool = True, session: object = None) -> int:
        states = [RunState.RUNNING] + [RunState.QUEUED] * (not only_running)
        return sum(len(self._runs(state=state)) for state in states)

    def get_dagruns_between(
        self, start_date: datetime, end_date: datetime, session: object = None
    ) -> list["DagRun"]:
        """By logical date, ends included, oldest first."""
        until = plain_utc(end_date) + timedelta(microseconds=1)
        return self._runs(since=plain_utc(start_date), before=until)[::-1]

    def get_task_instances(
        self,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        state: TaskState | str | Iterable[TaskState | str | None] | None = None,
        session: object = None,
    ) -> list["TaskInstance"]:
        """Those of the runs in that range of logical dates: by default, the last 30 days."""
        now = datetime.now(UTC)
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        runs = self.get_dagruns_between(start_date or midnight - _USUAL_LOOK_BACK, end_date or now)
        return [ti for run in runs for ti in run.get_task_instances(state)]

    def _runs(self, **conditions: Any) -> list["DagRun"]:
        from tradewind.sdk.execution.dag_run import DagRun

        found = ask(FindRuns(dag_id=self.dag_id, **conditions))
        return [DagRun(record, cast("DAG", self)) for record in found]

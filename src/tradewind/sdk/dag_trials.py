"""How an author tries a DAG out. The rooms that do the work are above `sdk`, so they are named."""

import re
from collections.abc import Mapping
from datetime import datetime
from os import PathLike
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

from tradewind.model.states import RunState, RunType
from tradewind.sdk import plugins, scope
from tradewind.sdk.arguments import utc_date
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.timezone import convert_to_utc, plain_utc, utcnow
from tradewind.sdk.unset import NOTSET, ArgNotSet

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG
    from tradewind.sdk.execution.dag_run import DagRun


class DagTrials:
    dag_id: str
    fileloc: str
    _made_runs: list["DagRun"]

    def test(
        self,
        execution_date: datetime | str | None = None,
        run_conf: Mapping[str, Any] | None = None,
        conn_file_path: str | PathLike[str] | None = None,
        variable_file_path: str | PathLike[str] | None = None,
        use_executor: bool = False,
        mark_success_pattern: re.Pattern[str] | str | None = None,
        session: object = None,
        *,
        logical_date: datetime | str | ArgNotSet | None = NOTSET,
        run_after: datetime | str | None = None,
    ) -> "DagRun":
        """Run the DAG once, and give the run when it has ended, however it went.

        The tasks take turns in the calling thread, where mocks and breakpoints reach them. With
        `use_executor`, each gets a process, which imports the DAG's file.
        """
        from tradewind.sdk import secret_files
        from tradewind.sdk.execution.dag_run import DagRun
        from tradewind.sdk.execution.solo import own_environment

        self._refuse_while_parsing("test")
        dag = cast("DAG", self)
        if isinstance(logical_date, ArgNotSet):
            logical_date = execution_date or utcnow()
        elif execution_date:
            raise TypeError("execution_date is the older name of logical_date. Give only one.")
        elif logical_date is None and dag.airflow_rules == 2:  # which has no run without a date
            logical_date = utcnow()
        plugins.ensure_loaded()
        with own_environment():
            secret_files.export(conn_file_path, variable_file_path)
            record = resolve_name("tradewind.app.trial:run_for_author")(
                dag,
                logical_date=_moment("logical_date", logical_date),
                run_after=_moment("run_after", run_after),
                conf=dict(run_conf or {}),
                mark_success=re.compile(mark_success_pattern) if mark_success_pattern else None,
                in_process=not use_executor,
            )
        return DagRun(record, dag)

    def cli(self) -> None:
        """Obey the `tradewind` command in `sys.argv`, in which this DAG's id is left out."""
        self._refuse_while_parsing("cli")
        resolve_name("tradewind.cli.of_a_dag_file:main")(self.dag_id, self.fileloc)

    def validate(self) -> None:
        """Raise for a cycle, or for anything else that would be this DAG's import error."""
        cast("DAG", self).check_cycle()
        resolve_name("tradewind.loader.checks:check")(self)

    def create_dagrun(
        self,
        state: RunState | str = RunState.RUNNING,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        start_date: datetime | None = None,
        external_trigger: bool = False,  # follows from `run_type`
        conf: Mapping[str, Any] | None = None,
        run_type: RunType | str | None = None,
        session: object = None,
        *,
        logical_date: datetime | None = None,
        data_interval: tuple[datetime, datetime] | None = None,
    ) -> "DagRun":
        """A run for a unit test to call `ti.run()` in. It is not stored or scheduled."""
        from tradewind.sdk.execution import census, unstored

        if census.own_run_id() or scope.current_file():
            raise AirflowException(
                "create_dagrun makes a run only for a unit test, and nothing would schedule it. "
                "Start a run with TriggerDagRunOperator."
            )
        dag, kind = cast("DAG", self), RunType(run_type or RunType.MANUAL)
        date = convert_to_utc(logical_date or execution_date or utcnow())
        if kind is RunType.MANUAL and not data_interval:
            data_interval = dag.timetable.infer_manual_data_interval(run_after=date)
        run = unstored.make_up(
            self.dag_id,
            dag,
            run_id=run_id,
            logical_date=date,
            data_interval=data_interval,
            run_type=kind,
            state=RunState(state),
            conf=conf,
            start_date=start_date,
        )
        self._made_runs.append(run)
        return run

    def _refuse_while_parsing(self, method: str) -> None:
        if scope.current_file():
            raise AirflowException(
                f"dag.{method}() is called whenever this file is imported. "
                'Put it under `if __name__ == "__main__":`.'
            )


def _moment(name: str, given: datetime | str | None) -> datetime | None:
    date = utc_date(name, given)
    return plain_utc(date) if date else None

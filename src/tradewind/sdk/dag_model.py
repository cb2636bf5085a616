"""`DagModel`: what is stored of any DAG, whether or not its file is loaded here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from tradewind.model.schedule import Never
from tradewind.model.spec import DagSpec
from tradewind.protocol.requests import FoundDag, GetDag
from tradewind.protocol.runtime import ask
from tradewind.sdk import refusals
from tradewind.sdk.execution.dag_run import DagRun, get_last_dagrun
from tradewind.sdk.queryable import Queryable, stands_for
from tradewind.sdk.timezone import convert_to_utc
from tradewind.timetables import timetable_for


@stands_for("dag_tag", "dag_id name")
@dataclass
class DagTag(metaclass=Queryable):
    name: str
    dag_id: str

    def __repr__(self) -> str:
        return self.name


@stands_for(
    "dag",
    """dag_display_name dag_id description fileloc has_import_errors is_active is_paused is_stale
    is_subdag last_parsed_time max_active_runs max_active_tasks next_dagrun next_dagrun_create_after
    owners root_dag_id schedule_interval tags timetable_summary""",
)
class DagModel(metaclass=Queryable):
    is_active, is_stale, is_subdag, root_dag_id = True, False, False, None

    def __init__(self, found: FoundDag) -> None:
        record, spec = found.record, found.spec
        self.dag_id, self.is_paused, self.fileloc = record.dag_id, record.is_paused, spec.fileloc
        self.next_dagrun = convert_to_utc(record.next_logical_date)
        self.next_dagrun_create_after = convert_to_utc(record.next_run_after)
        self.tags = [DagTag(name, record.dag_id) for name in spec.tags]
        vars(self).update(columns_of(spec))

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    @staticmethod
    def get_dagmodel(dag_id: str, session: object = None) -> "DagModel | None":
        found = ask(GetDag(dag_id=dag_id))
        return DagModel(found) if found else None

    get_current = get_dagmodel

    @staticmethod
    def get_paused_dag_ids(dag_ids: Iterable[str], session: object = None) -> set[str]:
        found = map(DagModel.get_dagmodel, dag_ids)
        return {model.dag_id for model in found if model and model.is_paused}

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    def get_is_paused(self, session: object = None) -> bool:
        return self.is_paused

    def get_is_active(self, session: object = None) -> bool:
        return self.is_active

    def get_last_dagrun(
        self, session: object = None, include_externally_triggered: bool = False
    ) -> DagRun | None:
        return get_last_dagrun(self.dag_id, session, include_externally_triggered)

    def set_is_paused(self, *args: object, **kwargs: object) -> NoReturn:
        raise refusals.of_change("dag")


def columns_of(spec: DagSpec) -> dict[str, Any]:
    """Those that the DAG's file decides."""
    summary = None if isinstance(spec.schedule, Never) else timetable_for(spec.schedule).summary
    return {
        "dag_display_name": spec.display_name or spec.dag_id,
        "description": spec.description,
        "owners": ", ".join(sorted({task.owner for task in spec.tasks})),
        "schedule_interval": summary,
        "timetable_summary": summary,
        "max_active_runs": spec.max_active_runs,
        "max_active_tasks": spec.max_active_tasks,
    }

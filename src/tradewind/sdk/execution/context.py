"""Building a task's context. Whatever takes time is `Lazy`."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from pendulum import DateTime

from tradewind.model.records import UNMAPPED
from tradewind.model.states import RunState, RunType, TaskState
from tradewind.protocol.requests import FindTasks, StateOwner
from tradewind.protocol.runtime import ask
from tradewind.sdk import macros
from tradewind.sdk.configuration import conf
from tradewind.sdk.connections import Connection
from tradewind.sdk.context import Context, Lazy
from tradewind.sdk.dag import DAG
from tradewind.sdk.exceptions import AirflowNotFoundException
from tradewind.sdk.execution.asset_events import InletEvents, TriggeringEvents
from tradewind.sdk.execution.dag_run import DagRun
from tradewind.sdk.execution.outlets import OutletEvents
from tradewind.sdk.execution.state import AssetStateStores, TaskStateStore
from tradewind.sdk.execution.task_instance import TaskInstance
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.unset import NOTSET
from tradewind.sdk.variables import Variable


class _Lookup:
    """`var.value`, `var.json` and `conn`, which take a name as an attribute or an item."""

    def __init__(self, find: Callable[[str, Any], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # `copy` and its like probe for these
            raise AttributeError(name)
        return self.get(name)

    def __getitem__(self, name: str) -> Any:
        return self.get(name)

    def get(self, key: str, default: Any = NOTSET) -> Any:
        return self._find(key, default)


def _connection(conn_id: str, default: Any) -> Any:
    try:
        return Connection.get(conn_id)
    except AirflowNotFoundException:
        if default is NOTSET:
            raise
        return default


_VAR = {
    "value": _Lookup(Variable.get),
    "json": _Lookup(partial(Variable.get, deserialize_json=True)),
}
_CONN = _Lookup(_connection)


def build_context(dag: DAG, ti: TaskInstance) -> Context:
    run, task = ti.dag_run, ti.task
    last_success = Lazy(lambda: run.get_previous_dagrun(RunState.SUCCESS))

    def of_last_success(name: str) -> Lazy:
        return Lazy(lambda: getattr(last_success.get(), name, None), costs_a_request=True)

    values: dict[str, Any] = {
        "dag": dag,
        "dag_run": run,
        "run_id": run.run_id,
        "task": task,
        "ti": ti,
        "task_instance": ti,
        "task_instance_key_str": Lazy(lambda: _key_text(ti)),
        "params": Lazy(lambda: _params(dag, ti)),
        "macros": macros,
        "var": _VAR,
        "conn": _CONN,
        **_of_assets_and_state(ti),
        "map_index_template": task.map_index_template if task else None,
        "prev_start_date_success": of_last_success("start_date"),
        "prev_end_date_success": of_last_success("end_date"),
    }
    if dag.airflow_rules == 2 or run._record.logical_date:
        values |= _dates(run)
        values["prev_data_interval_start_success"] = of_last_success("data_interval_start")
        values["prev_data_interval_end_success"] = of_last_success("data_interval_end")
    if dag.airflow_rules == 2:
        values |= _older_dates(dag, run)
        values["prev_execution_date_success"] = of_last_success("logical_date")
        values["expanded_ti_count"] = _instance_count(ti)
        values |= {"conf": conf, "test_mode": ti.test_mode}
        values["triggering_dataset_events"] = TriggeringEvents(run, by_uri=True)
    else:
        values |= {
            "task_reschedule_count": ti.reschedules,
            "partition_key": None,
            "partition_date": None,
        }
    return Context(values)


def render_task(dag: DAG, ti: TaskInstance, context: Context) -> BaseOperator:
    task = ti.task = context["task"] = dag.get_task(ti.task_id)._instantiate(context)
    if dag.params or task.params:
        context["params"] = context["params"]  # a bad one fails the task, used or not
    task.resolve_template_files()
    task.render_template_fields(context)
    return task


def context_to_airflow_vars(
    context: Mapping[str, Any], in_env_var_format: bool = False
) -> dict[str, str]:
    """What a task's child processes are told of it, as `AIRFLOW_CTX_*` or as `airflow.ctx.*`."""
    ti, run = context.get("ti"), context.get("dag_run")
    if ti is None or run is None:  # a unit test's `execute(context={})`
        return {}
    record = getattr(run, "_record", run)  # whose dates cost no conversion
    date = record.logical_date and record.logical_date.isoformat()
    facts = {
        "dag_id": ti.dag_id,
        "task_id": ti.task_id,
        "dag_run_id": run.run_id,
        "try_number": ti.try_number,
        "logical_date": date,
        "execution_date": date,
        "dag_owner": ti.task.owner,
    }
    names = "AIRFLOW_CTX_{}".format if in_env_var_format else "airflow.ctx.{}".format
    return {
        names(name.upper() if in_env_var_format else name): str(value)
        for name, value in facts.items()
        if value
    }


def _of_assets_and_state(ti: TaskInstance) -> dict[str, object]:
    """On both rule sets, as a DAG that Airflow 3 runs may still have the older import."""
    inlets, outlets = (ti.task.inlets, ti.task.outlets) if ti.task else ([], [])
    store = (
        {"asset_state_store": AssetStateStores([*inlets, *outlets])} if inlets or outlets else {}
    )
    return store | {
        "inlets": inlets,
        "outlets": outlets,
        "inlet_events": InletEvents(inlets, ti.dag_run),
        "outlet_events": OutletEvents(outlets),
        "triggering_asset_events": TriggeringEvents(ti.dag_run, by_uri=False),
        "task_state_store": TaskStateStore(StateOwner(ti.task_id, ti.dag_run.id, ti.map_index)),
    }


def _params(dag: DAG, ti: TaskInstance) -> dict[str, Any]:
    params = dag.params.copy()
    params.merge(ti.task.params if ti.task else None)
    return params.validate(ti.dag_run.conf)


def _logical_date(run: DagRun) -> DateTime:
    """Rule set 2 knows no run without a logical date, so there it falls back."""
    date = run.logical_date or run.run_after
    assert date
    return date


def _key_text(ti: TaskInstance) -> str:
    when = ti.logical_date.strftime("%Y%m%d") if ti.logical_date else ti.run_id
    return f"{ti.dag_id}__{ti.task_id}__{when}"


def _formatted(date: Lazy, style: str) -> Lazy:
    return Lazy(lambda: macros.FILTERS[style](date.get()))


def _dates(run: DagRun) -> dict[str, Lazy]:
    date = Lazy(lambda: _logical_date(run))
    return {
        "logical_date": date,
        "data_interval_start": Lazy(lambda: run.data_interval_start or date.get()),
        "data_interval_end": Lazy(lambda: run.data_interval_end or date.get()),
        **{style: _formatted(date, style) for style in macros.FILTERS},
    }


def _older_dates(dag: DAG, run: DagRun) -> dict[str, Lazy]:
    date = Lazy(lambda: _logical_date(run))
    by_hand = run.run_type is RunType.MANUAL
    neighbours = {
        "prev": Lazy(
            lambda: dag.previous_schedule(date.get()) or (date.get() if by_hand else None)
        ),
        "next": date if by_hand else Lazy(lambda: dag.following_schedule(date.get())),
        "yesterday": Lazy(lambda: date.get() - timedelta(days=1)),
        "tomorrow": Lazy(lambda: date.get() + timedelta(days=1)),
    }
    return {
        "execution_date": date,
        "prev_execution_date": neighbours["prev"],
        "next_execution_date": neighbours["next"],
        **{
            f"{name}_{style}": _formatted(neighbour, style)
            for name, neighbour in neighbours.items()
            for style in ("ds", "ds_nodash")
        },
    }


def _instance_count(ti: TaskInstance) -> Lazy | None:
    if ti.map_index == UNMAPPED:
        return None
    request = FindTasks(dag_id=ti.dag_id, run_id=ti.run_id, task_ids=(ti.task_id,))

    def count() -> int:
        kept = (t for t in ask(request) if TaskState.REMOVED not in (t.state, t.stopping_as))
        # Not their number: of a long mapping, some before the last may not be stored yet.
        return max((each.map_index + 1 for each in kept), default=0)

    return Lazy(count, costs_a_request=True)

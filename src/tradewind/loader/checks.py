"""What can be judged only once a DAG is complete."""

from tradewind.model.errors import TradewindError
from tradewind.model.spec import CombinedLength, MapLength, OutputLength
from tradewind.model.states import TriggerRule
from tradewind.sdk.dag import DAG
from tradewind.sdk.exceptions import AirflowDagCycleException
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.params import ParamsDict
from tradewind.sdk.unset import NOTSET

_WITH_FAIL_FAST = (TriggerRule.ALL_SUCCESS, TriggerRule.ALL_DONE_SETUP_SUCCESS)


class Rejected(TradewindError):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def check(dag: DAG) -> None:
    for task in dag.tasks:
        if dag.partial:
            _check_mapped_over(dag, task, task._map_length())
        else:
            task.set_xcomargs_dependencies()  # again, for fields that were assigned later
    _check_acyclic(dag)
    for task in dag.tasks:
        _check_trigger_rule(dag, task)
    _check_params(dag)
    _check_schedule(dag)


def _check_mapped_over(dag: DAG, task: AbstractOperator, length: MapLength | None) -> None:
    if isinstance(length, OutputLength) and not dag.has_task(length.task_id):
        raise Rejected(
            f"Task {task.task_id!r} is mapped over {length.task_id!r}, which this subset of the "
            "DAG leaves out. Include it."
        )
    for part in length.parts if isinstance(length, CombinedLength) else ():
        _check_mapped_over(dag, task, part)


def _check_acyclic(dag: DAG) -> None:
    try:
        dag.check_cycle()
    except AirflowDagCycleException as error:
        raise Rejected(str(error), dag.task_dict[error.task_ids[0]]._line) from None


def _check_trigger_rule(dag: DAG, task: AbstractOperator) -> None:
    if task.trigger_rule == TriggerRule.ALL_SUCCESS:
        return
    if dag.fail_fast and task.trigger_rule not in _WITH_FAIL_FAST:
        reason = "its DAG has fail_fast, which stops every task at the first failure"
    elif not task.is_teardown and any(above.is_setup for above in task.upstream_list):
        reason = "it comes directly after a setup task"
    else:
        return
    raise Rejected(
        f"Task {task.task_id!r} cannot have the trigger rule {task.trigger_rule}, because "
        f"{reason}. Use all_success.",
        task._line,
    )


def _check_params(dag: DAG) -> None:
    dag.params = ParamsDict(dag.params)  # the file may have assigned a plain dict
    for name in dag.params:
        if dag.params.get_param(name).value is not NOTSET:
            dag.params[name]  # raises if the default breaks its own schema
        elif dag.timetable.can_be_scheduled:
            raise Rejected(
                f"Param {name!r} of DAG {dag.dag_id!r} has no default, so a scheduled run would "
                "have no value for it. Give it a default, or set schedule=None."
            )


def _check_schedule(dag: DAG) -> None:
    has_start = dag.start_date or any(task.start_date for task in dag.tasks)
    catches_up = dag.catchup and dag._schedule_given and dag.timetable.can_be_scheduled
    if catches_up and not has_start and not dag.default_args.get("start_date"):
        raise Rejected(
            f"DAG {dag.dag_id!r} has a schedule and catches up, but has no start_date to catch up "
            "from. Give it one, or set catchup=False."
        )
    limit = dag.timetable.active_runs_limit
    if limit is not None and dag.max_active_runs > limit:
        raise Rejected(
            f"The schedule of DAG {dag.dag_id!r} allows {limit} run at a time. "
            f"Set max_active_runs={limit}."
        )

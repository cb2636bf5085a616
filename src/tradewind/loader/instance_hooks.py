"""Asking ahead the hooks that Airflow's scheduler calls for each task instance.

Our scheduler runs no user code. So a custom weight rule and `task_instance_mutation_hook` are asked
once for each task, about its first try, and the author is told where that is not enough.
"""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from tradewind.loader.relatives import Relatives
from tradewind.model.records import UNMAPPED
from tradewind.sdk import policies, tracebacks
from tradewind.sdk.dag import DAG
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.priority import PriorityWeightStrategy, custom_rule

_HOOK = "task_instance_mutation_hook"
_OBEYED = ("pool", "pool_slots", "priority_weight", "queue", "executor", "executor_config")
_PASSED_ON = ("run_as_user",)  # warned of if it is set
_FIRST_TRY, _LATER_TRIES = 0, (1, 2, 3)  # Airflow asks before it counts the try


def settle(dag: DAG) -> list[str]:
    """Give the tasks what the hooks decide. Returns warnings."""
    if _HOOK not in policies.hooks and not any(map(_strategy_of, dag.tasks)):
        return []
    kin = Relatives(dag)
    first_with: dict[str, str] = {}
    for task in dag.tasks:
        for warning in _settle_task(task, kin.priority(task)):
            first_with.setdefault(warning, task.task_id)
    return [f"In task {task_id}, {warning}" for warning, task_id in first_with.items()]


def _settle_task(task: AbstractOperator, usual_priority: int) -> Iterator[str]:
    askers = ["weight_rule"] * bool(_strategy_of(task)) + [_HOOK] * (_HOOK in policies.hooks)
    if not askers:
        return
    who = " or ".join(askers)
    try:
        first, *later = (_decided(task, usual_priority, n) for n in (_FIRST_TRY, *_LATER_TRIES))
    except Exception as error:
        yield (
            f"{who} has no effect, as it fails when the file is parsed, before there is a run: "
            f"{tracebacks.summary(error)}. Have it decide from the task alone."
        )
        return
    if varying := [name for name in first if any(each[name] != first[name] for each in later)]:
        yield (
            f"{who} gives later tries another {', '.join(varying)}, which has no effect: every try "
            "gets what was decided before the first."
        )
    task._settled_priority = int(first.pop("priority_weight"))
    vars(task).update(first)


def _decided(task: AbstractOperator, usual_priority: int, try_number: int) -> dict[str, Any]:
    ti = TaskInstance(
        **{name: getattr(task, name) for name in _OBEYED + _PASSED_ON},
        task=task,
        dag_id=task.dag_id,
        task_id=task.task_id,
        operator=task.task_type,
        map_index=UNMAPPED,
        state=None,
        try_number=try_number,
        max_tries=task.retries,
    )
    ti.executor_config = dict(ti.executor_config or {})
    strategy = _strategy_of(task)
    ti.priority_weight = int(strategy.get_weight(ti) if strategy else usual_priority)
    policies.call(_HOOK, ti, dag_run=None)
    return {name: getattr(ti, name) for name in _OBEYED + _PASSED_ON}


def _strategy_of(task: AbstractOperator) -> PriorityWeightStrategy | None:
    return custom_rule(task.weight_rule, task.task_id)  # a policy may have assigned a path


class TaskInstance(SimpleNamespace):
    """What is known of one before there is a run."""

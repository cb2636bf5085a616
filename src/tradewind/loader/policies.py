"""Registering cluster policies, and applying them to a DAG."""

from collections.abc import Iterable, Iterator
from types import ModuleType

from tradewind.loader.checks import Rejected
from tradewind.sdk import listeners, policies, tracebacks
from tradewind.sdk.dag import DAG
from tradewind.sdk.mapped import MappedOperator
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import OPTION_NAMES
from tradewind.sdk.policies import AirflowClusterPolicySkipDag, AirflowClusterPolicyViolation

_CALLED = (
    "dag_policy", "task_policy", "task_instance_mutation_hook", "get_airflow_context_vars",
    "pod_mutation_hook",
)  # fmt: skip
_FORMER_NAMES = {"policy": "task_policy"}
_IDLE = (
    "get_dagbag_import_timeout", "DASHBOARD_UIALERTS", "STATE_COLORS",
    "create_metadata_engine", "create_async_metadata_engine",
)  # fmt: skip


def register_local_settings(module: ModuleType) -> list[str]:
    """Returns warnings."""
    given = {name: getattr(module, name) for name in getattr(module, "__all__", dir(module))}
    for former, name in _FORMER_NAMES.items():
        if callable(given.get(former)):
            given.setdefault(name, given[former])
    for name in given.keys() & _CALLED:
        policies.hooks.setdefault(name, []).append(given[name])
    return _about_idle([name for name in _IDLE if name in given], str(module.__file__))


def register_marked(owner: object, source: str) -> list[str]:
    """Registers the functions that `airflow.policies.hookimpl` marks. Returns warnings."""
    found = list(listeners.implementations_in(owner, policies.MARK))
    if not found:
        return [f"{source} has no policies. Mark each with airflow.policies.hookimpl."]
    idle = [each for each in found if each.hook_name not in _CALLED or each.is_wrapper]
    for each in found:
        if each not in idle:
            policies.hooks.setdefault(each.hook_name, []).append(each.function)
    return _about_idle([each.hook_name for each in idle], source)


def admit(dag: DAG) -> bool:
    """Let the policies change a DAG. False if one skips it; raises `Rejected` if one refuses it."""
    try:
        _apply("dag_policy", dag, f"DAG {dag.dag_id!r}")
        for task in dag.tasks if "task_policy" in policies.hooks else ():
            before = dict(vars(task))
            _apply("task_policy", task, f"task {task.task_id!r} of DAG {dag.dag_id!r}")
            if isinstance(task, MappedOperator):  # whose instances are built from its arguments
                task.partial_kwargs |= dict(_changed_options(task, before))
    except AirflowClusterPolicySkipDag:
        return False
    return True


def _apply(hook_name: str, subject: DAG | AbstractOperator, what: str) -> None:
    try:
        policies.call(hook_name, subject)
    except AirflowClusterPolicySkipDag:
        raise
    except (Exception, SystemExit) as error:
        verb = "refuses" if isinstance(error, AirflowClusterPolicyViolation) else "failed on"
        message = f"The cluster's {hook_name} {verb} {what}. {tracebacks.summary(error)}"
        raise Rejected(message, subject._line) from error


def _changed_options(
    task: MappedOperator, before: dict[str, object]
) -> Iterator[tuple[str, object]]:
    for name in OPTION_NAMES & vars(task).keys():
        if vars(task)[name] is not before.get(name):
            yield name, vars(task)[name]


def _about_idle(names: Iterable[str], source: str) -> list[str]:
    return [f"{name} in {source} has no effect: Tradewind does not use it." for name in names]

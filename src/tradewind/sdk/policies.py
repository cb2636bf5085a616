"""Cluster policies: an installation's own functions, which check and change every DAG."""

import inspect
from collections.abc import Callable
from typing import Any

from tradewind.sdk import listeners
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowException

MARK = "airflow.policy_impl"

policy_hookimpl = listeners.marker(MARK)
hooks: dict[str, list[Callable[..., Any]]] = {}


class AirflowClusterPolicyViolation(AirflowException):
    """Raise this in a policy to refuse a DAG, which then has an import error."""


class AirflowClusterPolicySkipDag(AirflowException):
    """Raise this in a policy to leave a DAG out, without an error."""


class AirflowClusterPolicyError(AirflowException):
    """A policy could not do its work."""


def call(hook_name: str, subject: object, **newer: object) -> list[Any]:
    """Gives each function's result. Only one that names them gets the `newer` arguments."""
    return [
        function(subject, **{n: v for n, v in newer.items() if n in _parameters(function)})
        for function in hooks.get(hook_name, ())
    ]


def pod_mutation_hook(pod: object) -> None:
    """The Kubernetes provider calls this on each pod that it is about to create."""
    call("pod_mutation_hook", pod)


def context_variables(context: Context) -> dict[str, str]:
    """What `get_airflow_context_vars` adds to a task's environment."""
    given: dict[object, object] = next(filter(None, call("get_airflow_context_vars", context)), {})
    variables = {}
    for name, value in given.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(
                f"get_airflow_context_vars gave {name!r}: {value!r}. Give strings for both."
            )
        variables[f"AIRFLOW_CTX_{name.upper().removeprefix('AIRFLOW_CTX_')}"] = value
    return variables


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)

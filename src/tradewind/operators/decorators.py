"""`@task` and its kinds, `@setup` and `@teardown`."""

import os
from collections.abc import Callable, Collection, Mapping
from pkgutil import resolve_name
from typing import Any, ParamSpec, TypeVar, overload

from tradewind.model.errors import did_you_mean
from tradewind.operators.bash import BashOperator
from tradewind.operators.python import (
    BranchPythonOperator,
    PythonOperator,
    PythonSensor,
    ShortCircuitOperator,
)
from tradewind.sdk import providers
from tradewind.sdk.callables import call_with_context
from tradewind.sdk.context import Context
from tradewind.sdk.decorators.task import DecoratedOperator, TaskFunction, task_decorator_factory
from tradewind.sdk.exceptions import AirflowFailException, AirflowSkipException
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.xcom_arg import XComArg

P = ParamSpec("P")
R = TypeVar("R")
Condition = Callable[[Context], object]
Interpreter = str | os.PathLike[str] | XComArg | None

_IN_OTHER_INTERPRETERS = "tradewind.operators.interpreters.decorated"
_PROVIDER_OF_KIND = {
    "analytics": "common.sql",
    "docker": "docker",
    "kubernetes": "cncf.kubernetes",
    "kubernetes_cmd": "cncf.kubernetes",
    "pyspark": "apache.spark",
    "sftp_sensor": "sftp",
    "snowpark": "snowflake",
    "sql": "common.sql",
}


class _PythonDecoratedOperator(DecoratedOperator, PythonOperator):
    custom_operator_name = "@task"
    template_fields: Collection[str] = PythonOperator.template_fields

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        call = {"python_callable": python_callable, "op_args": op_args, "op_kwargs": op_kwargs}
        super().__init__(**call, kwargs_to_upstream=call, **kwargs)  # type: ignore[arg-type]


class _BranchPythonDecoratedOperator(_PythonDecoratedOperator, BranchPythonOperator):
    custom_operator_name = "@task.branch"


class _ShortCircuitDecoratedOperator(_PythonDecoratedOperator, ShortCircuitOperator):
    custom_operator_name = "@task.short_circuit"


class DecoratedSensorOperator(PythonSensor):
    custom_operator_name = "@task.sensor"


class _BashDecoratedOperator(DecoratedOperator, BashOperator):
    custom_operator_name = "@task.bash"
    template_fields: Collection[str] = ("op_args", "op_kwargs", *BashOperator.template_fields)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs, bash_command="")

    def execute(self, context: Context) -> Any:
        command = call_with_context(self.python_callable, self.op_args, self.op_kwargs, context)
        if not isinstance(command, str) or not command.strip():
            raise TypeError(f"A @task.bash function must return its command, not {command!r}.")
        self.bash_command = self.render_template(command, context)
        return super().execute(context)


class _StubOperator(DecoratedOperator):
    custom_operator_name = "@task.stub"

    def execute(self, context: Context) -> Any:
        raise AirflowFailException(
            f"Task {self.task_id!r} is a @task.stub, whose code Airflow leaves to a worker in "
            "another language. Tradewind has no such worker. Start that program with @task.bash."
        )


class TaskKind:
    """Makes a function into a task, with or without arguments for its operator."""

    def __init__(self, operator_class: type[BaseOperator] | str) -> None:
        """A class that few DAGs need is given by its path, and imported on first use."""
        self._operator_class = operator_class

    @overload
    def __call__(self, python_callable: Callable[P, R], **kwargs: Any) -> TaskFunction[P, R]: ...
    @overload
    def __call__(self, **kwargs: Any) -> Callable[[Callable[P, R]], TaskFunction[P, R]]: ...
    def __call__(
        self, python_callable: Any = None, multiple_outputs: bool | None = None, **kwargs: Any
    ) -> Any:
        kind = self._operator_class
        return task_decorator_factory(
            python_callable,
            decorated_operator_class=resolve_name(kind) if isinstance(kind, str) else kind,
            multiple_outputs=multiple_outputs,
            **kwargs,
        )


@overload
def external_python_task(
    python: Interpreter = None, python_callable: None = None, **kwargs: Any
) -> Callable[[Callable[P, R]], TaskFunction[P, R]]: ...
@overload
def external_python_task(
    python: Interpreter = None, *, python_callable: Callable[P, R], **kwargs: Any
) -> TaskFunction[P, R]: ...
def external_python_task(
    python: Interpreter = None,
    python_callable: Any = None,
    multiple_outputs: bool | None = None,
    **kwargs: Any,
) -> Any:
    """`@task.external_python`, whose first argument is the interpreter and not the function."""
    if callable(python):
        raise TypeError("Name the interpreter, as in @task.external_python(python='/path/python').")
    if python is not None:  # or else `default_args` may have it
        kwargs["python"] = python
    kind = TaskKind(f"{_IN_OTHER_INTERPRETERS}:_PythonExternalDecoratedOperator")
    return kind(python_callable=python_callable, multiple_outputs=multiple_outputs, **kwargs)


class TaskDecorators(TaskKind):
    """`@task` runs a Python function. Calling the function in a DAG adds the task."""

    python = TaskKind(_PythonDecoratedOperator)
    branch = TaskKind(_BranchPythonDecoratedOperator)
    short_circuit = TaskKind(_ShortCircuitDecoratedOperator)
    sensor = TaskKind(DecoratedSensorOperator)
    bash = TaskKind(_BashDecoratedOperator)
    stub = TaskKind(_StubOperator)
    virtualenv = TaskKind(f"{_IN_OTHER_INTERPRETERS}:_PythonVirtualenvDecoratedOperator")
    external_python = staticmethod(external_python_task)
    branch_virtualenv = TaskKind(
        f"{_IN_OTHER_INTERPRETERS}:_BranchPythonVirtualenvDecoratedOperator"
    )
    branch_external_python = TaskKind(
        f"{_IN_OTHER_INTERPRETERS}:_BranchExternalPythonDecoratedOperator"
    )

    def __init__(self) -> None:
        super().__init__(_PythonDecoratedOperator)

    def __getattr__(self, name: str) -> Any:
        """The kinds that providers add."""
        if name.startswith("_"):  # `copy`, `inspect` and their like probe for these
            raise AttributeError(name)
        added = {kind["name"]: kind["class-name"] for kind in providers.declared("task-decorators")}
        if name in added:
            return resolve_name(added[name])
        if provider := _PROVIDER_OF_KIND.get(name):
            raise AttributeError(
                f"@task.{name} comes with the provider {provider}. "
                f"Run: {providers.install_command(provider)}"
            )
        kinds = [kind for kind in (*dir(type(self)), *added) if not kind.startswith("_")]
        raise AttributeError(
            f"@task.{name} is not supported."
            + (did_you_mean(name, kinds) or " Install the provider that has it, or use @task.")
        )

    def skip_if(
        self, condition: Condition, skip_message: str | None = None
    ) -> Callable[[TaskFunction[P, R]], TaskFunction[P, R]]:
        """Goes above `@task`, to skip the task if `condition(context)` is true."""

        def guard(function: TaskFunction[P, R]) -> TaskFunction[P, R]:
            if not isinstance(function, TaskFunction):
                raise TypeError("@task.run_if and @task.skip_if go above @task, not below it.")
            earlier = function.kwargs.get("pre_execute")

            def pre_execute(context: Context) -> None:
                if earlier:
                    earlier(context)
                if condition(context):
                    raise AirflowSkipException(skip_message or "Its condition ruled it out.")

            return function.override(pre_execute=pre_execute)

        return guard

    def run_if(
        self, condition: Condition, skip_message: str | None = None
    ) -> Callable[[TaskFunction[P, R]], TaskFunction[P, R]]:
        """Goes above `@task`, to skip the task unless `condition(context)` is true."""
        return self.skip_if(lambda context: not condition(context), skip_message)


task = TaskDecorators()

# Each kind under the name that Airflow's module for it has.
python_task, bash_task, sensor_task, stub_task = task.python, task.bash, task.sensor, task.stub
branch_task, short_circuit_task = task.branch, task.short_circuit
virtualenv_task, branch_virtualenv_task = task.virtualenv, task.branch_virtualenv
branch_external_python_task = task.branch_external_python
run_if, skip_if = task.run_if, task.skip_if


def setup(function: Callable[P, R]) -> TaskFunction[P, R]:
    """Makes a function, or a `@task`, into a setup task."""
    marked = _as_task(function)
    marked.is_setup = True
    return marked


@overload
def teardown(function: Callable[P, R], /) -> TaskFunction[P, R]: ...
@overload
def teardown(
    *, on_failure_fail_dagrun: bool = False
) -> Callable[[Callable[P, R]], TaskFunction[P, R]]: ...
def teardown(function: Any = None, /, *, on_failure_fail_dagrun: bool = False) -> Any:
    """Makes a function, or a `@task`, into a teardown task."""

    def mark(function: Callable[P, R]) -> TaskFunction[P, R]:
        marked = _as_task(function)
        marked.is_teardown, marked.on_failure_fail_dagrun = True, on_failure_fail_dagrun
        return marked

    return mark if function is None else mark(function)


def _as_task(function: Callable[P, R]) -> TaskFunction[P, R]:
    return function.override() if isinstance(function, TaskFunction) else task(function)

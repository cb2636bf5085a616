"""`default_args`: filling in the arguments that a call to an operator leaves out."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tradewind.config import settings
from tradewind.sdk import scope
from tradewind.sdk.arguments import keywords_of
from tradewind.sdk.params import ParamsDict

if TYPE_CHECKING:
    from tradewind.sdk.node import AbstractOperator

Init = TypeVar("Init", bound=Callable[..., None])


def configured_defaults() -> dict[str, Any]:
    """The defaults that come from settings, which all others override."""
    timeout = settings.DEFAULT_EXECUTION_TIMEOUT.get()
    return {
        "retries": settings.DEFAULT_TASK_RETRIES.get(),
        "retry_delay": timedelta(seconds=settings.DEFAULT_TASK_RETRY_DELAY.get()),
        "execution_timeout": timedelta(seconds=timeout) if timeout > 0 else None,
        "queue": settings.TASK_QUEUE.get(),
        "email_on_failure": settings.EMAIL_ON_FAILURE.get(),
        "email_on_retry": settings.EMAIL_ON_RETRY.get(),
    }


def defaults_for(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults of a call: the DAG's, under those of its groups, under its `default_args`."""
    _, group = scope.surroundings(kwargs.get("dag"), kwargs.get("task_group"))
    inherited = group.inherited_defaults() if group else {}
    return {**inherited, **(kwargs.get("default_args") or {})}


def common_options(kwargs: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """`kwargs`, completed with the defaults of `names` and with every layer of params."""
    dag, _ = scope.surroundings(kwargs.get("dag"), kwargs.get("task_group"))
    defaults = defaults_for(kwargs)
    options = dict(dag._configured_defaults if dag else configured_defaults())
    options |= {name: defaults[name] for name in defaults.keys() & names}
    options |= kwargs
    options.pop("default_args", None)
    options["params"] = params = ParamsDict(dag.params if dag else None)
    params.merge(defaults.get("params"))
    params.merge(kwargs.get("params"))
    return options


def _named(
    operator_class: type, names: list[str], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """In Airflow 1.10, a user's operator could take its own arguments by position."""
    if len(args) > len(names):
        after = f" after {names[-1]}" if names else ""
        raise TypeError(
            f"{operator_class.__name__} takes keyword arguments only{after}. "
            f"Name the argument {args[len(names)]!r}, as in task_id=..."
        )
    named = dict(zip(names, args, strict=False))
    if twice := named.keys() & kwargs.keys():
        raise TypeError(
            f"{operator_class.__name__} got {min(twice)!r} by position and by name. Give it once."
        )
    return named | kwargs


def with_defaults(init: Init) -> Init:
    """Wrap the `__init__` of one operator class, so that its own keywords get their defaults."""
    keywords = frozenset(keywords_of(init)) - {"params"}
    _self, *parameters = inspect.signature(init).parameters.values()
    positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    # Some operators read `default_args` themselves, among their `**kwargs`.
    wants_all = bool(parameters) and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD
    wants_all &= not init.__module__.startswith(("tradewind.operators.", "tradewind.sdk."))

    @functools.wraps(init)
    def wrapper(self: "AbstractOperator", *args: Any, **kwargs: Any) -> None:
        if args:
            kwargs = _named(type(self), positional, args, kwargs)
        defaults = defaults_for(kwargs)
        if wants_all and defaults:
            kwargs["default_args"] = defaults
        init(self, **{name: defaults[name] for name in defaults.keys() & keywords} | kwargs)
        if type(self).__init__ is wrapper and self.has_dag():  # every field is set only now
            self.set_xcomargs_dependencies()

    wrapper.applies_defaults = True  # type: ignore[attr-defined]
    return cast(Init, wrapper)

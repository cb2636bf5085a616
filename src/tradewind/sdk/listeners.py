"""Listeners: functions that are told when a task or a run changes state."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tradewind.sdk import tracebacks

CALLED_HOOKS = frozenset({
    "on_task_instance_running", "on_task_instance_success", "on_task_instance_failed",
    "on_task_instance_skipped", "on_dag_run_success", "on_dag_run_failed",
})  # fmt: skip

_MARK = "airflow_impl"  # where `pluggy.HookimplMarker("airflow")` puts its options too

log = logging.getLogger("airflow.task")


class Implementation(NamedTuple):
    hook_name: str
    function: Callable[..., object]
    options: dict[str, Any]

    @property
    def is_wrapper(self) -> bool:
        return bool(self.options.get("wrapper") or self.options.get("hookwrapper"))


by_hook: dict[str, list[Implementation]] = {}


def marker(mark: str) -> Callable[..., Any]:
    """A decorator that marks a function or a method as a hook. It takes pluggy's options."""

    def hookimpl(function: Any = None, **options: Any) -> Any:
        def set_mark(marked: Any) -> Any:
            setattr(marked, mark, options)
            return marked

        return set_mark if function is None else set_mark(function)

    return hookimpl


hookimpl = marker(_MARK)


def implementations_in(owner: object, mark: str = _MARK) -> Iterator[Implementation]:
    """`owner` is a module, a class or an instance."""
    for name in dir(owner):
        if not isinstance(inspect.getattr_static(owner, name, None), property):
            member = getattr(owner, name, None)
            if inspect.isroutine(member) and isinstance(found := getattr(member, mark, 0), dict):
                yield Implementation(found.get("specname") or name, member, found)


def register(implementations: Iterable[Implementation]) -> None:
    for found in implementations:
        if not found.is_wrapper and found not in by_hook.get(found.hook_name, ()):
            others = by_hook.setdefault(found.hook_name, [])
            others.insert(0, found)  # as in pluggy, the newest comes first
            others.sort(key=_rank)


def notify(hook_name: str, **arguments: object) -> str | None:
    """Call every listener, whichever fail. Gives the first error."""
    errors = []
    for _, function, _ in by_hook.get(hook_name, ()):
        try:
            function(**_wanted_by(function, arguments))
        except (Exception, SystemExit) as error:
            name = f"{function.__module__}.{function.__qualname__}"
            log.error("The listener %s failed.\n%s", name, tracebacks.users_traceback(error))
            errors.append(f"The listener {name} raised {tracebacks.summary(error)}")
    return errors[0] if errors else None


def _wanted_by(function: Callable[..., object], arguments: dict[str, object]) -> dict[str, object]:
    """One that the function demands and we lack, such as Airflow 2's `session`, is None."""
    return {
        name: arguments.get(name)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and (name in arguments or parameter.default is parameter.empty)
    }


def _rank(found: Implementation) -> int:
    return bool(found.options.get("trylast")) - bool(found.options.get("tryfirst"))

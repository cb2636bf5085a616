"""Listeners: functions that are told when a task or a run changes state."""

import inspect
import logging
from collections.abc import Callable, Iterator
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


_registered: list[object] = []
_by_hook: dict[str, list[Implementation]] = {}
# By hook: what must be called for its listeners to be registered.
_promised: dict[str, list[Callable[[], object]]] = {}


def hookimpl(function: Any = None, **options: Any) -> Any:
    """Marks a function or a method as a listener. Takes the options of pluggy's marker."""

    def mark(marked: Any) -> Any:
        setattr(marked, _MARK, options)
        return marked

    return mark if function is None else mark(function)


def implementations_in(listener: object) -> Iterator[Implementation]:
    """`listener` is a module, a class or an instance."""
    for name in dir(listener):
        if not isinstance(inspect.getattr_static(listener, name, None), property):
            member = getattr(listener, name, None)
            if inspect.isroutine(member) and isinstance(found := getattr(member, _MARK, 0), dict):
                yield Implementation(found.get("specname") or name, member, found)


def register(listener: object) -> None:
    if any(listener is known for known in _registered):
        return
    _registered.append(listener)
    for found in implementations_in(listener):
        if not found.is_wrapper:
            others = _by_hook.setdefault(found.hook_name, [])
            others.insert(0, found)  # as in pluggy, the newest comes first
            others.sort(key=_rank)


def promise(hook_name: str, load: Callable[[], object]) -> None:
    """Count as listening to a hook, and have `load` register the listeners once it is called."""
    _promised.setdefault(hook_name, []).append(load)


def listens_to(hook_name: str) -> bool:
    return hook_name in _by_hook or hook_name in _promised


def notify(hook_name: str, **arguments: object) -> None:
    """Call every listener, whichever fail. One that names an argument not given gets None."""
    for load in _promised.pop(hook_name, ()):
        load()
    for _, function, _ in _by_hook.get(hook_name, ()):
        try:
            function(**_wanted_by(function, arguments))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            name = f"{function.__module__}.{function.__qualname__}"
            log.error("The listener %s failed.\n%s", name, tracebacks.users_traceback(error))


def _wanted_by(function: Callable[..., object], arguments: dict[str, object]) -> dict[str, object]:
    return {
        name: arguments.get(name)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and (name in arguments or parameter.default is parameter.empty)
    }


def _rank(found: Implementation) -> int:
    return bool(found.options.get("trylast")) - bool(found.options.get("tryfirst"))

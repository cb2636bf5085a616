"""How a built-in operator waits without a process, unknown to the DAG's author."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from tradewind.protocol.notices import Resting
from tradewind.protocol.runtime import tell
from tradewind.sdk.triggers import BaseTrigger

if TYPE_CHECKING:
    from tradewind.sdk.operator import BaseOperator


class TaskPaused(BaseException):
    """Ends the process, to call a method in a new one at `until`, or when `hint` fires.

    Unlike a deferral, the author sees one unbroken `execute`: what comes before it is not repeated,
    and the method gets no event. The method must find out for itself whether the wait is over.
    """

    def __init__(
        self,
        method_name: str,
        kwargs: Mapping[str, Any],
        *,
        until: datetime | None = None,
        hint: BaseTrigger | None = None,
    ) -> None:
        super().__init__()
        self.method_name, self.kwargs = method_name, kwargs
        self.until, self.hint = until, hint


def may_pause(task: "BaseOperator", context: Mapping[str, Any], *methods: str) -> bool:
    """Not if a subclass has a hand in these methods, or another task is calling this one."""
    is_running = getattr(context.get("ti"), "task", None) is task
    modules = (getattr(type(task), name).__module__ for name in methods)
    return is_running and all(module.startswith("tradewind.") for module in modules)


def rest(seconds: float) -> None:
    """Sleep between two looks at something, without seeming to have stalled."""
    tell(Resting(float(seconds)))
    time.sleep(seconds)

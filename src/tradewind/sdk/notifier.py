"""Notifiers: callbacks that have templated fields."""

import copy
from collections.abc import Generator
from typing import Any, Self

from tradewind.sdk.context import Context
from tradewind.sdk.logs import LoggingMixin
from tradewind.sdk.templates import Templater

_OF_AN_SLA_MISS = "dag", "task_list", "blocking_task_list", "slas", "blocking_tis"


class BaseNotifier(Templater, LoggingMixin):
    """Subclass it, write `notify`, and give an instance as any callback."""

    context: Context | None = None  # for when it is awaited

    def __init__(self, context: Context | None = None) -> None:
        super().__init__()
        self.context = context

    def notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define notify(self, context).")

    async def async_notify(self, context: Context) -> None:
        self.notify(context)  # a callback has its process to itself, so it may block

    def __call__(self, *arguments: Any) -> None:
        """Takes a context, or the five arguments of an `sla_miss_callback`."""
        context = arguments[0]
        if len(arguments) > 1:
            context = Context(dict(zip(_OF_AN_SLA_MISS, arguments, strict=True)))
        self._rendered(context).notify(context)

    def __await__(self) -> Generator[Any, None, None]:
        context = self.context or Context({})
        return self._rendered(context).async_notify(context).__await__()

    def _rendered(self, context: Context) -> Self:
        rendered = copy.copy(self)
        rendered._dag = context.get("dag") or self._dag
        fields = {name: getattr(self, name) for name in self.template_fields}
        rendered.render_template_fields(context | fields)
        return rendered

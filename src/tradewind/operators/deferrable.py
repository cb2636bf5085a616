"""What the built-in sensors and triggers have in common."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from tradewind.config import settings
from tradewind.sdk.context import Context
from tradewind.sdk.sensor import BaseSensorOperator
from tradewind.sdk.triggers import BaseTrigger

Q = TypeVar("Q")
A = TypeVar("A")


class DataTrigger(BaseTrigger):
    """A trigger that is a dataclass of its arguments."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return f"{type(self).__module__}.{type(self).__qualname__}", arguments

    async def _first_answer(
        self,
        look: Callable[[Sequence[Q]], Sequence[A | None]],
        question: Q,
        interval: float,
        group: Hashable = None,
    ) -> A:
        from tradewind.operators.rounds import first_answer  # asyncio would weigh on every task

        return await first_answer(look, question, interval, group)


class DeferrableSensor(BaseSensorOperator):
    """With `deferrable`, it defers openly: `timeout` is exact, and `execute_complete` is called."""

    _remembers_nothing = True

    def __init__(
        self,
        *,
        deferrable: bool | None = None,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if trigger_kwargs:
            raise ValueError(
                f"Sensor {self.task_id!r} makes its trigger from its own arguments, on Airflow "
                "too. Remove trigger_kwargs."
            )
        self.deferrable = start_from_trigger or is_deferrable(deferrable)

    def execute(self, context: Context) -> Any:
        if not self.deferrable:
            return super().execute(context)
        if not self._poke_once(context):
            trigger = self._trigger(context)
            self.defer(trigger=trigger, method_name="execute_complete", timeout=self.timeout)
        return None

    def execute_complete(self, context: Context, event: Any = None) -> None:
        self.log.info("The wait is over.")

    def _trigger(self, context: Context) -> BaseTrigger:
        raise NotImplementedError


def is_deferrable(given: bool | None) -> bool:
    return settings.DEFAULT_DEFERRABLE.get() if given is None else given

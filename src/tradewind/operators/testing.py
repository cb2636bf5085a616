"""Triggers for trying deferral out."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from tradewind.operators.deferrable import DataTrigger
from tradewind.sdk.triggers import TriggerEvent


@dataclass
class SuccessTrigger(DataTrigger):
    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(True)


@dataclass
class FailureTrigger(DataTrigger):
    def run(self) -> AsyncIterator[TriggerEvent]:
        raise ValueError("This trigger always fails.")

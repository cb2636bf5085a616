"""`Pool`: a pool's size, and how much of it is in use."""

from typing import NoReturn

from tradewind.model.spec import DEFAULT_POOL
from tradewind.model.states import TaskState
from tradewind.protocol.requests import CountSlots, FindPools
from tradewind.protocol.runtime import ask
from tradewind.sdk import refusals
from tradewind.sdk.queryable import Queryable, stands_for

_HOLDING = TaskState.RUNNING, TaskState.RESTARTING, TaskState.QUEUED


@stands_for("slot_pool", "description include_deferred pool slots")
class Pool(metaclass=Queryable):
    DEFAULT_POOL_NAME = DEFAULT_POOL

    def __init__(
        self, pool: str, slots: int = 0, description: str = "", include_deferred: bool = False
    ) -> None:
        self.pool, self.slots = pool, slots
        self.description, self.include_deferred = description, include_deferred

    def __repr__(self) -> str:
        return self.pool

    @staticmethod
    def get_pools(session: object = None) -> list["Pool"]:
        return [Pool(p.name, p.slots, p.description, p.include_deferred) for p in ask(FindPools())]

    @staticmethod
    def get_pool(pool_name: str, session: object = None) -> "Pool | None":
        return next((each for each in Pool.get_pools() if each.pool == pool_name), None)

    @staticmethod
    def get_default_pool(session: object = None) -> "Pool | None":
        return Pool.get_pool(DEFAULT_POOL)

    @staticmethod
    def create_or_update_pool(*args: object, **kwargs: object) -> NoReturn:
        raise refusals.of_change("slot_pool")

    delete_pool = create_or_update_pool

    def running_slots(self, session: object = None) -> int:
        return self._slots_of(TaskState.RUNNING, TaskState.RESTARTING)

    used_slots = running_slots

    def queued_slots(self, session: object = None) -> int:
        return self._slots_of(TaskState.QUEUED)

    def scheduled_slots(self, session: object = None) -> int:
        return self._slots_of(TaskState.SCHEDULED)

    def deferred_slots(self, session: object = None) -> int:
        return self._slots_of(TaskState.DEFERRED)

    def occupied_slots(self, session: object = None) -> int:
        return self._slots_of(*_HOLDING, *[TaskState.DEFERRED] * self.include_deferred)

    def open_slots(self, session: object = None) -> float:
        return float("inf") if self.slots == -1 else self.slots - self.occupied_slots()

    def _slots_of(self, *states: TaskState) -> int:
        return ask(CountSlots(pool=self.pool, states=states))

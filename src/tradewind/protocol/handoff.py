"""What a waiting task leaves for its trigger, and the trigger for the attempt that resumes."""

from datetime import datetime

import msgspec
from msgspec import Struct

from tradewind.model.states import TaskState


class NetworkTimeouts(Struct, frozen=True, omit_defaults=True):
    """A task's own, in seconds. None leaves one to the settings, and 0 turns it off."""

    connect: float | None = None
    read: float | None = None


class Handoff(Struct, frozen=True, kw_only=True, omit_defaults=True):
    trigger_class: str = ""  # empty when the task only waits for a moment
    trigger_kwargs: bytes = b"{}"
    method_name: str
    method_kwargs: bytes = b"{}"
    wait_until: datetime | None = None  # by the timeout of `defer`, or the end of a pause
    run_until: datetime | None = None  # by the task's `execution_timeout`
    # The task's author sees one unbroken `execute`, so nothing that goes before it is repeated.
    is_unseen: bool = False
    network: NetworkTimeouts = NetworkTimeouts()
    sealed: bytes = b""  # both kwargs and the event, encrypted, if a secret is among them

    # How the wait ended. With none of these, the task's `execution_timeout` ran out.
    event: bytes | None = None
    error: str | None = None
    timed_out: bool = False
    ending: TaskState | None = None  # which the trigger has decided; `event` then holds XComs

    @property
    def deadline(self) -> datetime | None:
        return min(filter(None, (self.wait_until, self.run_until)), default=None)

    def run_until_as_of(self, now: datetime) -> datetime | None:
        """A task that seems to be running all along must not time out while it waits for a slot."""
        woken, limit = self.wait_until, self.run_until
        if self.is_unseen and woken and limit and woken < min(limit, now):
            return limit + (now - woken)
        return limit

    def expired(self) -> "Handoff":
        return msgspec.structs.replace(self, timed_out=self.deadline == self.wait_until)

    def failed(self, why: str) -> "Handoff":
        return msgspec.structs.replace(self, error=why)

    @classmethod
    def decode(cls, data: bytes) -> "Handoff":
        return msgspec.json.decode(data, type=cls)

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

"""Which timeouts apply at this moment, and how an error comes to name them."""

import socket
from contextvars import ContextVar

from tradewind.config import settings
from tradewind.config.setting import Setting
from tradewind.protocol.handoff import NetworkTimeouts

_LONGEST = 2e6  # a socket counts its timeout in milliseconds, in 32 bits

of_process: NetworkTimeouts | None = None  # None outside user code
of_trigger: ContextVar[NetworkTimeouts | None] = ContextVar("network_timeouts", default=None)


class Limit(float):
    """Seconds that we chose. They print with their origin, which so gets into urllib3's errors."""

    origin: str

    def __str__(self) -> str:
        return f"{self:g} s, set by {self.origin}"

    def explain(self, error: TimeoutError) -> None:
        if error.errno is None and not hasattr(error, "limit"):  # else the kernel gave up
            error.args = (f"{error} after {self}",)
            vars(error)["limit"] = self


def in_force() -> NetworkTimeouts | None:
    return of_trigger.get() or of_process


def for_connecting() -> float | None:
    return _limit(settings.CONNECT_TIMEOUT, own.connect) if (own := in_force()) else None


def for_reading() -> float | None:
    return _limit(settings.READ_TIMEOUT, own.read) if (own := in_force()) else None


def _limit(setting: Setting[float], own: float | None) -> float | None:
    seconds = setting.get() if own is None else own
    if seconds <= 0:
        return None
    if (users := socket.getdefaulttimeout()) is not None:
        return users
    limit = Limit(min(seconds, _LONGEST))
    argument = f"the task's network_{setting.key}, in place of " * (own is not None)
    limit.origin = f"{argument}{setting}"
    return limit

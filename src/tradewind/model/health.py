"""What is known of whether work can flow: the canary's stages, and incidents."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tradewind.model.routing import Route


class Stage(StrEnum):
    """The way that every task takes, in order. A canary stops at the first that it cannot reach."""

    DUE = "due"
    COMMITTED = "committed"
    DISPATCHED = "dispatched"
    FORKED = "forked"
    RUN = "run"
    REPORTED = "reported"


class Flight(Struct, frozen=True):
    """What has become of one canary."""

    route: Route
    seconds: float
    stopped_at: Stage | None


class Incident(Struct, frozen=True, kw_only=True):
    """A service that died, or that the watchdog had to deal with."""

    id: str
    at: datetime
    service: str
    host: str
    pid: int
    summary: str
    stacks: str

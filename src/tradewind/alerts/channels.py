"""What a channel can do. Each is imported on first use, with the libraries that it needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from tradewind.model.alerts import Channel

if TYPE_CHECKING:
    from tradewind.alerts.wording import Notice


class Sender(Protocol):
    def lack(self) -> str | None:
        """If the channel is not configured, a text that says so, with the cure."""

    def send(self, notice: "Notice") -> str | None:
        """Raises if nobody got it. Returns what else went wrong, if anything did."""


def sender_of(channel: Channel) -> Sender:
    return cast(Sender, import_module(f"tradewind.alerts.{channel}"))

"""Why a message did not go. Any other `TradewindError` may pass, so it is tried again."""

from tradewind.model.errors import TradewindError


class Refused(TradewindError):
    """Trying again would get the same answer."""


class Busy(TradewindError):
    """The receiver has said when to come back."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds

"""What every remote store does, and how it fails."""

from typing import NamedTuple, Protocol

from tradewind.logs.journal import Stream
from tradewind.logs.paths import Subject
from tradewind.logs.reader import Log
from tradewind.model.errors import TradewindError

CONNECT_TIMEOUT, READ_TIMEOUT = 3, 10


class StoreError(TradewindError):
    """The store is away, or turns us away. The same request may succeed later."""


class Piece(NamedTuple):
    stream: Stream
    offset: int
    data: bytes
    at: float  # when the last of it was written


class Receipt(NamedTuple):
    settled: int  # The bytes after these are sent again with what follows, and replace themselves.
    refusal: str | None = None  # of a part that the store will never take


class Sink(Protocol):
    piece_size: int

    def put(self, piece: Piece) -> Receipt: ...


class Source(Protocol):
    def find(self, subject: Subject) -> Log | None: ...

    def size_of(self, subject: Subject) -> int:
        """How many of the bytes that were written the store has."""

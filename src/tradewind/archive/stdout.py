"""Tasks' lines on the services' standard output, for an agent such as Filebeat to collect."""

import os
import threading

import msgspec

from tradewind.archive.documents import Dialect, as_line
from tradewind.archive.stores import Piece, Receipt, Sink, StoreError

_STDOUT = 1


class Stdout:
    """What is printed cannot be replaced, so an unfinished line goes as it stands."""

    piece_size = 2**18

    def __init__(self, dialect: Dialect, after: Sink | None) -> None:
        self._dialect, self._first, self._printing = dialect, after, threading.Lock()

    def put(self, piece: Piece) -> Receipt:
        refusal = self._first.put(piece).refusal if self._first else None
        for _, document in self._dialect.documents(piece):
            line = msgspec.json.encode(document) if self._dialect.is_json else as_line(document)
            self._print(line.removesuffix(b"\n") + b"\n")
        return Receipt(len(piece.data), refusal)

    def _print(self, line: bytes) -> None:
        """A write for each line, so that those of other services fall between lines."""
        try:
            with self._printing:
                while line:
                    line = line[os.write(_STDOUT, line) :]
        except OSError as error:
            raise StoreError(f"Standard output cannot be written: {error.strerror}.") from None

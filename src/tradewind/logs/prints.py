"""Masking what is printed by a task that runs in the command's own process."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tradewind.model.secrets import MaskedStream, known


@contextmanager
def masked_prints() -> Iterator[None]:
    before = sys.stdout, sys.stderr
    masked: list[Any] = [_Masked(stream) for stream in before]
    sys.stdout, sys.stderr = masked
    try:
        yield
    finally:
        sys.stdout, sys.stderr = before
        for stream in masked:
            stream.finish()


class _Masked:
    """The descriptor stays the terminal's, so that a debugger still works."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._masked = MaskedStream(known, self._pass_on)

    def write(self, text: str) -> int:
        if text:
            self._masked.write(text.encode(errors="surrogatepass"))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def finish(self) -> None:
        self._masked.write(b"")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _pass_on(self, data: bytes) -> None:
        self._stream.write(data.decode(errors="surrogatepass"))

"""A log, a screenful at a time. Only a search reads more of it."""

from typing import NamedTuple

from tradewind.operations.browsing.logs import Excerpt

WINDOW = 2**16
MOST_MATCHES = 200

_PIECE = 2**22
_AROUND_A_MATCH = 120


class Line(NamedTuple):
    at: int  # in bytes
    text: str


class Window(NamedTuple):
    lines: list[Line]
    start: int
    end: int


def after(log: Excerpt, start: int) -> Window:
    content = _read(log, start, start + WINDOW)
    if start + len(content) < log.end:
        content = content[: content.rfind(b"\n") + 1] or content
    return _window(start, content)


def before(log: Excerpt, end: int) -> Window:
    end = min(end, log.end)
    content = _read(log, max(end - WINDOW, 0), end)
    if len(content) < end:
        content = content[content.find(b"\n") + 1 :] or content
    return _window(end - len(content), content)


def around(log: Excerpt, at: int) -> Window:
    return after(log, _line_start(log, at - WINDOW // 4))


def search(log: Excerpt, text: str) -> list[Line]:
    """The first lines that have the text, in any case of its ASCII letters, cut short."""
    wanted, found = text.encode().lower(), list[Line]()
    for start in range(0, log.end, _PIECE):
        piece = _read(log, start, start + _PIECE + len(wanted) - 1)
        lowered, at = piece.lower(), 0
        while (at := lowered.find(wanted, at)) >= 0:
            earliest, latest = max(at - _AROUND_A_MATCH, 0), at + len(wanted) + _AROUND_A_MATCH
            first = piece.rfind(b"\n", earliest, at) + 1 or earliest
            shown = piece[first:latest].partition(b"\n")[0]
            found.append(Line(start + at, shown.decode(errors="replace")))
            if len(found) == MOST_MATCHES:
                return found
            at = piece.find(b"\n", at) + 1 or len(piece)
    return found


def _line_start(log: Excerpt, near: int) -> int:
    if near <= 0:
        return 0
    return near + _read(log, near, near + WINDOW // 4).find(b"\n") + 1


def _read(log: Excerpt, start: int, end: int) -> bytes:
    if (end := min(end, log.end)) <= start:
        return b""
    return log.read(start, end)


def _window(start: int, content: bytes) -> Window:
    lines, at = [], start
    for line in content.removesuffix(b"\n").split(b"\n") if content else ():
        lines.append(Line(at, line.decode(errors="replace")))
        at += len(line) + 1
    return Window(lines, start, start + len(content))

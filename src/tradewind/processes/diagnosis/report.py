"""A diagnosis in words: one line that says what is waited for, and then all that was seen."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tradewind.processes.diagnosis import activity, testimony
from tradewind.processes.diagnosis.sockets import Socket, sockets_of
from tradewind.processes.diagnosis.testimony import Frame, Testimony
from tradewind.processes.diagnosis.threads import threads_of
from tradewind.processes.stamps import INSTALLED

_OURS = f"{Path(__file__).parents[2]}/", "<frozen"
_WAITS_FOR_THREADS = "/threading.py", "/queue.py"
_TROUBLED = "CLOSE_WAIT", "SYN_SENT"
_MOST_LISTED = 50


class Diagnosis(NamedTuple):
    headline: str
    details: str

    def __str__(self) -> str:
        return f"{self.headline}\n{self.details}".rstrip()


class _Child(NamedTuple):
    pid: int
    parent: int
    name: str  # not its arguments, which may hold a password
    status: str


def diagnose(pid: int, quiet_for: float | None) -> Diagnosis:
    """`quiet_for` is None if the tree has lately been active, or has not been watched."""
    family = activity.family(pid, afresh=True)
    heard = testimony.hear(pid)
    children = list(_children(family[1:]))
    sockets = [each for member in family for each in sockets_of(member, heard.names)]
    headline = _headline(pid, quiet_for, heard, children, sockets)
    sections = [
        *_of_stacks(pid, heard),
        *_section(
            "Child processes",
            [f"{c.pid} {c.name}, {c.status}, child of {c.parent}" for c in children],
        ),
        *_section("Sockets", [_of_socket(each) for each in sockets]),
    ]
    return Diagnosis(headline, "\n".join(sections))


def _headline(
    pid: int,
    quiet_for: float | None,
    heard: Testimony,
    children: list[_Child],
    sockets: list[Socket],
) -> str:
    living = [child for child in children if child.status != psutil.STATUS_ZOMBIE]
    main = next(iter(threads_of(pid)), None)
    is_asleep = main is not None and main.awaited() == set()
    is_busy = quiet_for is None and _status(pid) == psutil.STATUS_RUNNING
    suspect = max(
        (each for each in sockets if each.peer),
        key=lambda s: (s.is_awaited, s.state in _TROUBLED, s.pid != pid, s.descriptor),
        default=None,
    )
    # A pool's idle connection is not to be blamed for a sleep, or for a child that takes long.
    is_idle = is_asleep or (living and suspect and suspect.pid == pid)
    if is_busy:
        what = ""
    elif suspect and (suspect.is_awaited or suspect.state in _TROUBLED or not is_idle):
        what = f" on {suspect.peer}, {suspect.state}"
    else:
        what = f" on process {living[-1].pid} ({living[-1].name})" if living else ""
    doing = "running" if is_busy else "waiting"
    how_long = "" if quiet_for is None else f" {_span(quiet_for)}"
    frame = _place(heard.stacks)
    where = f"{',' * bool(what)} at {Path(frame.path).name}:{frame.line}" if frame else ""
    return f"{doing}{how_long}{what}{where}"


def _place(stacks: list[list[Frame]]) -> Frame | None:
    """The innermost frame of the user's own code or, failing that, of a library's."""
    if stacks and stacks[0][-1].path.endswith(_WAITS_FOR_THREADS):
        stacks = [*stacks[1:], stacks[0]]
    frames = [frame for stack in stacks for frame in reversed(stack) if frame.path[:1] != "<"]
    theirs = [frame for frame in frames if not frame.path.startswith(_OURS)]
    own = [frame for frame in theirs if not frame.path.startswith(INSTALLED)]
    libraries = [frame for frame in theirs if "-packages/" in frame.path]
    return next(iter(own or libraries), None)


def _of_stacks(pid: int, heard: Testimony) -> Iterator[str]:
    if not heard.stacks:
        why = f"its process, which is {_status(pid)}, did not give it"
        yield f"No Python stack: {why if sys.platform == 'linux' else 'that needs Linux'}."
    elif heard.had_no_turn:
        yield "It is in native code that holds the GIL."
    for number, stack in enumerate(heard.stacks):
        thread = f"thread {number + 1}" if number else "the main thread"
        yield f"Python stack of {thread} (innermost call last):"
        for frame in [f for f in stack if not f.path.startswith(_OURS)] or stack[-3:]:
            yield f'  File "{frame.path}", line {frame.line}, in {frame.function}'


def _of_socket(sock: Socket) -> str:
    address = f" ({sock.address})" if sock.address != sock.peer else ""
    ends = f"{sock.local} -> {sock.peer}{address}" if sock.peer else sock.local
    return f"{ends}, {sock.state}, in process {sock.pid}{', waited on' * sock.is_awaited}"


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield f"{title}:" if lines else f"{title}: none"
    yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED} more"


def _children(pids: list[int]) -> Iterator[_Child]:
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            yield _Child(pid, process.ppid(), process.name(), process.status())


def _status(pid: int) -> str:
    try:
        return psutil.Process(pid).status()
    except psutil.Error:
        return "gone"


def _span(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 2:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 120 else f"{minutes // 60} h {minutes % 60} min"

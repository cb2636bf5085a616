"""Questioning the `witness` in another process."""

import ctypes
import fcntl
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from tradewind.processes.diagnosis import witness
from tradewind.processes.diagnosis.threads import threads_of

_PATIENCE, _GLANCE, _SETTLING = 0.5, 0.002, 0.1
_THREAD = re.compile(r"^(?:Current thread|Thread) 0x.*$", re.M)
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.M)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_NAME = re.compile(rf"^{witness.NAME}(.*)\t(.*)$", re.M)


class Frame(NamedTuple):
    path: str
    line: int
    function: str


class Testimony(NamedTuple):
    stacks: list[list[Frame]]  # the main thread's first; in each, the innermost frame last
    names: dict[str, str]  # by address, or by what /proc calls a socket
    had_no_turn: bool = False  # the witness could not get the GIL


def hear(pid: int) -> Testimony:
    """Empty if there is no witness, or if the process is another user's."""
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            if target_of(descriptor).startswith(f"/memfd:{witness.NOTES}"):
                with descriptor.open(errors="replace", encoding="utf-8") as notes:
                    return _question(pid, notes)
    return Testimony([], {})


def target_of(descriptor: Path) -> str:
    try:
        return str(descriptor.readlink())
    except OSError:
        return ""


def _question(pid: int, notes: IO[str]) -> Testimony:
    _until(lambda: _take_turn(notes), 3 * _PATIENCE)
    names, said = dict(_NAME.findall(notes.read())), ""

    def listen() -> str:
        nonlocal said
        said += notes.read()
        return said

    _signal_witness(pid, witness.ASK)
    had_turn = _until(lambda: witness.END_OF_STACKS in listen(), _PATIENCE)
    if not had_turn and not _THREAD.search(said):
        # Reading frames without the GIL is safe only now that they are known to stand still.
        _signal_witness(pid, witness.DEMAND)
        _until(lambda: _THREAD.search(listen()), _PATIENCE)
        heard = ""
        while heard != (heard := listen()):  # this dump has no mark at its end
            time.sleep(_SETTLING)
    return Testimony(_stacks_in(said), names, not had_turn)


def _take_turn(notes: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(notes, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_GLANCE)
    return True


def _signal_witness(pid: int, number: int) -> None:
    for thread in threads_of(pid):
        if thread.is_witness:
            if tgkill := getattr(ctypes.CDLL(None), "tgkill", None):
                tgkill(pid, thread.id, number)
            else:  # musl. Linux offers the signal to the thread whose id is given.
                os.kill(thread.id, number)


def _stacks_in(dump: str) -> list[list[Frame]]:
    stacks = [
        [Frame(_plain(path), int(line), _plain(name)) for path, line, name in _FRAME.findall(part)]
        for part in _THREAD.split(dump.partition(witness.END_OF_STACKS)[0])
    ]
    return [
        stack[::-1] for stack in reversed(stacks) if stack and stack[-1].path != witness.__file__
    ]


def _plain(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[match.lastindex or 0], 16)), text)

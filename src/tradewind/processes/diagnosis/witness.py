"""What only the process itself knows: its Python stacks, and the names that it has connected to.

Both go to a file in memory, which others open through /proc. So this is for Linux only.
"""

import _signal  # type: ignore[import-not-found]
import _thread
import faulthandler
import fcntl
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tradewind.processes.wrapping import wrap

NOTES = "tradewind-witness"
NAME, END_OF_STACKS = "name\t", "end of stacks\n"
# Both do nothing by default, so they cannot harm a process that has since become another program.
ASK, DEMAND = signal.SIGWINCH, signal.SIGURG

_MOST_NAMES = 10_000
_ALL_BUT_DEMAND = {int(number) for number in signal.valid_signals()} - {DEMAND}
_TELLTALES = DEMAND, signal.SIGTERM, signal.SIGUSR2, signal.SIGXCPU
_notes: tuple[int, os.stat_result] | None = None
_names: dict[str, str] = {}
_names_written = 0


def prepare() -> None:
    """Call once, before any user code is imported."""
    wrap(socket, "getaddrinfo", _resolve)
    wrap(socket.socket, "connect", _connect)


def start() -> None:
    """Signals go to a thread that does nothing else, as they would cut short a native sleep."""
    global _notes
    if sys.platform != "linux":
        return
    with suppress(OSError, RuntimeError, AttributeError):  # the diagnosis says what it lacks
        descriptor = os.memfd_create(NOTES)
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
        _notes = descriptor, os.fstat(descriptor)
        faulthandler.register(DEMAND, descriptor)  # it runs in C, and needs no GIL
        # `signal`'s own function makes an enum of each number, which takes longer than all this.
        before = _signal.pthread_sigmask(signal.SIG_SETMASK, _ALL_BUT_DEMAND)
        try:
            _thread.start_new_thread(_answer, (descriptor,))  # unseen by `threading`
        finally:
            _signal.pthread_sigmask(signal.SIG_SETMASK, before)


def has_mask(blocked: int) -> bool:
    """Whether a thread that blocks these signals is the witness. `sigwait` unblocks `ASK`."""
    return all(blocked >> (number - 1) & 1 == (number != DEMAND) for number in _TELLTALES)


def _answer(descriptor: int) -> None:
    while True:
        signal.sigwait({ASK})
        if _is_open():
            faulthandler.dump_traceback(descriptor)
            _write(END_OF_STACKS)


def _resolve(resolve: Callable[..., Any], host: Any, *args: Any, **kwargs: Any) -> Any:
    found = resolve(host, *args, **kwargs)
    with suppress(TypeError, IndexError):  # a test's stand-in may return anything
        for entry in found if isinstance(found, list) else ():
            if entry[4][0] != host:
                _note_name(entry[4][0], host)
    return found


def _connect(connect: Callable[..., None], sock: socket.socket, address: Any) -> None:
    """Given a name, `connect` looks it up in C, and only the socket can stand for the answer."""
    host = address[0] if isinstance(address, tuple) and address else None
    if isinstance(host, str) and ":" not in host and host.strip("0123456789."):
        with suppress(OSError):
            _note_name(f"socket:[{os.fstat(sock.fileno()).st_ino}]", host)
    connect(sock, address)


def _note_name(key: str, host: object) -> None:
    global _names_written
    name = host.decode(errors="replace") if isinstance(host, bytes) else host
    is_new = isinstance(name, str) and name.isprintable() and _names.get(key) != name
    if is_new and _names_written < _MOST_NAMES and _is_open():
        _names[key], _names_written = str(name), _names_written + 1
        _write(f"\n{NAME}{key}\t{name}\n")


def _is_open() -> bool:
    """A process may close every descriptor, and then get the same number for a file of its own."""
    try:
        return _notes is not None and os.path.samestat(os.fstat(_notes[0]), _notes[1])
    except OSError:
        return False


def _write(text: str) -> None:
    assert _notes
    with suppress(OSError):
        os.write(_notes[0], text.encode())

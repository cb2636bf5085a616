"""Running the commands of the watchdog's own user, each in a fork. See `delegation`."""

import json
import logging
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tradewind.processes import stamps
from tradewind.watchdog import delegation, forks
from tradewind.watchdog.delegation import WILLING, Request

Command = Callable[[list[str]], None]  # given its arguments; it may raise `SystemExit`

_TIME_TO_ASK = 5.0
_BY_LINE = 1

log = logging.getLogger(__name__)


class Deputies:
    def __init__(self, command: Command) -> None:
        """Raises `OSError` if the home cannot hold a socket."""
        self._command, self._path = command, delegation.place()
        self._circumstances = delegation.circumstances()
        # Installing or removing any package changes its folder.
        self._code = {folder: stamps.stamp(folder) for folder in stamps.INSTALLED}
        self._code |= stamps.of_own_modules(list(sys.modules))
        self._at_work: list[int] = []
        self.listener = _listen(self._path)
        self._stamp = stamps.stamp(self._path)

    def tend(self) -> None:
        """Take the next command, if there is one."""
        self._at_work = [pid for pid in self._at_work if forks.exit_code(pid) is None]
        with suppress(OSError), self.listener.accept()[0] as line:
            if delegation.is_own_user(line):
                self._at_work.append(forks.fork(self._serve, line.fileno()))

    def close(self) -> None:
        """Commands that have begun run on to their end."""
        self.listener.close()
        if stamps.stamp(self._path) == self._stamp:  # or another watchdog has taken the place
            self._path.unlink(missing_ok=True)

    def _serve(self) -> None:
        with suppress(OSError), socket.socket(fileno=os.dup(0)) as line:
            if request := self._agree(line):
                threading.Thread(target=_end_with_caller, args=[line], daemon=True).start()
                line.send(bytes([_status_of(self._command, request.arguments)]))

    def _agree(self, line: socket.socket) -> Request | None:
        """With a request, this process has taken the place of the one that made it."""
        line.settimeout(_TIME_TO_ASK)
        with line.makefile("rb") as stream:
            if not (text := stream.readline()).endswith(b"\n"):
                return None
        request = Request(*json.loads(text))
        if request.circumstances != self._circumstances or stamps.any_changed(self._code):
            log.debug("A command runs by itself, as its settings or its code are not ours.")
            return None
        os.chdir(request.folder)
        line.send(WILLING)
        if not (outputs := socket.recv_fds(line, 1, 2)[1]):
            return None
        line.settimeout(None)
        _take_over(request, outputs)
        return request


def _listen(path: Path) -> socket.socket:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with delegation.address_of(path) as address:
        listener.bind(address)
    path.chmod(0o600)
    listener.listen()
    listener.setblocking(False)
    return listener


def _take_over(request: Request, outputs: list[int]) -> None:
    os.umask(request.umask)
    os.environ.clear()
    os.environ.update(request.environment)
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # Anew, as a stream keeps what it has found out about its file.
    sys.stdout = os.fdopen(1, "w", encoding=request.encoding)
    sys.stderr = os.fdopen(2, "w", _BY_LINE, request.encoding, "backslashreplace")


def _end_with_caller(line: socket.socket) -> None:
    with suppress(OSError):
        line.recv(1)
    os.killpg(0, signal.SIGKILL)


def _status_of(command: Command, arguments: list[str]) -> int:
    try:
        try:
            command(arguments)
        finally:
            sys.stdout.flush()  # before the caller exits, and so that a full disk fails it
    except SystemExit as exit:
        return exit.code if isinstance(exit.code, int) else int(exit.code is not None)
    except Exception:
        with suppress(OSError):
            traceback.print_exc()
        return 1
    return 0

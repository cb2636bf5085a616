"""Running the commands of the watchdog's own user, each in a fork. See `delegation`."""

import io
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
from functools import partial
from pathlib import Path

from tradewind.config import settings
from tradewind.config.setting import DECLARED
from tradewind.processes import stamps
from tradewind.watchdog import delegation, forks
from tradewind.watchdog.delegation import INTERRUPTED, WILLING, Request

Command = Callable[[list[str]], None]  # given its arguments; it may raise `SystemExit`

_TIME_TO_ASK = 5.0
_MOST_AT_ONCE = 16  # they count against the services' limits of memory and processes
_OUTPUT_LOST = 120  # Python's exit status if its last flush fails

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
            if len(self._at_work) < _MOST_AT_ONCE and delegation.is_own_user(line):
                self._at_work.append(forks.fork(self._serve, line.fileno()))

    def close(self) -> None:
        """Commands that have begun run on to their end."""
        self.listener.close()
        if stamps.stamp(self._path) == self._stamp:  # or another watchdog has taken the place
            self._path.unlink(missing_ok=True)

    def _serve(self) -> None:
        with suppress(OSError, KeyboardInterrupt), socket.socket(fileno=os.dup(0)) as line:
            if request := self._agree(line):
                signal.signal(signal.SIGINT, signal.default_int_handler)
                follow = partial(_follow_caller, line, threading.get_ident())
                threading.Thread(target=follow, daemon=True).start()
                line.send(bytes([_status_of(self._command, request.arguments)]))

    def _agree(self, line: socket.socket) -> Request | None:
        """With a request, this process has taken the place of the one that made it."""
        line.settimeout(_TIME_TO_ASK)
        with line.makefile("rb") as stream:
            if not (text := stream.readline()).endswith(b"\n"):
                return None
        circumstances, *rest = json.loads(text)
        if circumstances != self._circumstances or stamps.any_changed(self._code):
            log.debug("A command runs by itself, as its settings or its code are not ours.")
            return None
        request = Request(circumstances, *rest)
        _take_surroundings(request)
        line.send(WILLING)
        if not (outputs := socket.recv_fds(line, 1, 2)[1]):
            return None
        line.settimeout(None)
        _take_outputs(request, outputs)
        return request


def if_wanted(command: Command) -> list[Deputies]:
    if not (delegation.IS_POSSIBLE and settings.RUNS_COMMANDS.get()):
        return []
    # A fork would go by what was fetched at the start, and has no terminal to ask on.
    if any(setting.is_fetched() for setting in DECLARED.values()):
        return []
    try:
        return [Deputies(command)]
    except OSError as error:
        log.info("Commands will start slowly, as %s cannot be made: %s", delegation.place(), error)
        return []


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


def _take_surroundings(request: Request) -> None:
    os.chdir(request.folder)
    os.umask(request.umask)
    os.environ.clear()
    os.environ.update(request.environment)


def _take_outputs(request: Request, outputs: list[int]) -> None:
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), *outputs]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # Anew, as a stream keeps what it has found out about its file.
    sys.stdout = _stream(1, request, by_line=os.isatty(1))
    sys.stderr = _stream(2, request, by_line=True)


def _stream(descriptor: int, request: Request, *, by_line: bool) -> io.TextIOWrapper:
    return io.TextIOWrapper(
        os.fdopen(descriptor, "wb", 0 if request.is_unbuffered else -1),
        request.encoding,
        "backslashreplace",
        line_buffering=by_line,
        write_through=request.is_unbuffered,
    )


def _follow_caller(line: socket.socket, main_thread: int) -> None:
    with suppress(OSError):
        while line.recv(1):
            signal.pthread_kill(main_thread, signal.SIGINT)
    os.killpg(0, signal.SIGKILL)


def _status_of(command: Command, arguments: list[str]) -> int:
    """Ends the command as the interpreter would."""
    status = 0
    try:
        command(arguments)
    except SystemExit as exit:
        status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:
        status = 1
        with suppress(OSError):
            traceback.print_exc()
    try:
        sys.stdout.flush()
    except OSError as error:
        status = _OUTPUT_LOST
        with suppress(OSError):
            print(f"The output is lost.\n{type(error).__name__}: {error}", file=sys.stderr)
    return status

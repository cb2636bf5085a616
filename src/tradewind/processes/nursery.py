"""The inside of a fork server: a single-threaded process that forks, signals and reaps on order.

A child that ends badly takes its whole tree with it before its end is reported. When whoever gives
the orders goes away, so does every child.
"""

import faulthandler
import gc
import io
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import NamedTuple, NoReturn

from tradewind.processes import kernel
from tradewind.processes.exits import COULD_NOT_FORK
from tradewind.processes.orders import FORK, MARK, PING, RECORD, mark_of

_TIME_TO_CLOSE_DOWN = 3.0


def inherited() -> tuple[socket.socket, str]:
    """The socket and the scope of a process that `Forker.spawn` or `restart` has started."""
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    return connection, sys.argv[2]


def restart(module: str, connection: socket.socket, scope: str) -> NoReturn:
    """Become a new interpreter that runs `module`."""
    connection.set_inheritable(True)
    del os.environ[MARK]  # or a sweep would take this process for one that a child left running
    arguments = ["-P", "-m", module, str(connection.fileno()), scope]
    os.execv(sys.executable, [sys.executable, *arguments])


def serve(
    orders: socket.socket, scope: str, *, ahead: bool = False, nested: bool = False
) -> socket.socket:
    """Obey orders. Like `os.fork` this returns in each child, with the child's own socket.

    With `ahead`, each child after the first is forked before it is ordered, and so starts sooner.
    With `nested`, the children become nurseries themselves, under the same giver of orders.
    """
    return _Nursery(orders, scope, ahead, nested).serve()


def prepare_output() -> None:
    """Have whatever a child prints reach its log at once, and a crash say where it happened."""
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    faulthandler.enable()


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream:
            with suppress(Exception):
                stream.flush()


class _Spare(NamedTuple):
    """A child that waits to be given its name and its descriptors."""

    pid: int
    line: socket.socket


class _Nursery:
    def __init__(self, orders: socket.socket, scope: str, ahead: bool, nested: bool) -> None:
        self._orders, self._scope = orders, scope
        self._ahead, self._nested = ahead, nested
        self._spare: _Spare | None = None
        self._names: dict[int, int] = {}  # by pid
        self._wakeup = os.pipe()

    def serve(self) -> socket.socket:
        kernel.adopt_orphans()
        os.set_blocking(self._wakeup[1], False)
        signal.set_wakeup_fd(self._wakeup[1], warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        flush_output()
        gc.freeze()  # a collection in a child would otherwise copy every page
        while True:
            ready, _, _ = select.select([self._orders.fileno(), self._wakeup[0]], [], [])
            try:
                if self._wakeup[0] in ready:
                    os.read(self._wakeup[0], 4096)
                    self._reap()
                if self._orders.fileno() in ready and (connection := self._obey()):
                    return connection
            except ConnectionError:
                self._close_down()

    def _obey(self) -> socket.socket | None:
        record, descriptors, _, _ = socket.recv_fds(self._orders, RECORD.size, 2)
        if not record:
            self._close_down()
        name, order = RECORD.unpack(record)
        if order == PING:
            self._orders.sendall(record)
            return None
        if order != FORK:
            for pid in [pid for pid, known in self._names.items() if known == name]:
                os.kill(pid, order)
            return None
        if not self._spare and (connection := self._fork_spare(closing=descriptors)):
            return connection
        self._hand_over(name, descriptors)
        return self._fork_spare(closing=[]) if self._ahead else None

    def _fork_spare(self, closing: list[int]) -> socket.socket | None:
        try:
            ours, theirs = socket.socketpair()
            pid = os.fork()
        except OSError:
            return None
        with theirs:
            if pid == 0:
                ours.close()
                return self._become_child(theirs, closing)
        self._spare = _Spare(pid, ours)
        return None

    def _hand_over(self, name: int, descriptors: list[int]) -> None:
        if spare := self._spare:
            self._spare, self._names[spare.pid] = None, name
            with spare.line, suppress(OSError):  # if it has just died, `_reap` will say so
                socket.send_fds(spare.line, [RECORD.pack(name, FORK)], descriptors)
        else:
            self._orders.sendall(RECORD.pack(name, COULD_NOT_FORK))
        for descriptor in descriptors:
            os.close(descriptor)

    def _become_child(self, line: socket.socket, closing: list[int]) -> socket.socket:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._orders.close()
        for descriptor in (*self._wakeup, *closing):
            os.close(descriptor)
        os.setsid()
        kernel.adopt_orphans()
        record, descriptors, _, _ = socket.recv_fds(line, RECORD.size, 2)
        if not record:
            os._exit(0)
        (name, _), (connection, output) = RECORD.unpack(record), descriptors
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        os.environ[MARK] = mark_of(self._scope, name)
        os.set_inheritable(connection, False)
        return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, connection)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if self._spare and self._spare.pid == ended[0]:
                    self._spare.line.close()
                    self._spare = None
                elif (name := self._names.pop(ended[0], None)) is not None:
                    if code := os.waitstatus_to_exitcode(ended[1]):
                        self._sweep(ended[0], name)
                    self._orders.sendall(RECORD.pack(name, code))

    def _sweep(self, pid: int, name: int) -> None:
        from tradewind.processes.sweep import kill_strays  # psutil would slow every fork

        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        children = {*self._names, *([self._spare.pid] if self._spare else ())}
        kill_strays(children, self._scope, mark_of(self._scope, name))

    def _close_down(self) -> NoReturn:
        # Nurseries are closing down too. To kill one now would leave its children running.
        deadline = time.monotonic() + _TIME_TO_CLOSE_DOWN * self._nested
        while self._names and time.monotonic() < deadline:
            if pid := os.waitpid(-1, os.WNOHANG)[0]:
                self._names.pop(pid, None)
            else:
                time.sleep(0.002)
        for pid in (*self._names, *([self._spare.pid] if self._spare else ())):
            os.kill(pid, signal.SIGKILL)
        while self._names:
            pid, name = self._names.popitem()
            os.waitpid(pid, 0)
            self._sweep(pid, name)
        os._exit(0)

"""The inside of a fork server: a single-threaded process that forks, signals and reaps on order.

A child that ends badly takes its whole tree with it before its end is reported. When whoever gives
the orders goes away, so does every child.
"""

import _signal  # type: ignore[import-not-found]  # `signal` makes an enum of every number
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
from typing import NoReturn

from tradewind.processes import kernel
from tradewind.processes.exits import COULD_NOT_FORK
from tradewind.processes.orders import DESCRIPTORS, FORK, MARK, PING, RECORD, mark_of

_TIME_TO_CLOSE_DOWN = 3.0
_ROOM_FOR_DESCRIPTORS = socket.CMSG_SPACE(DESCRIPTORS.size)


def inherited() -> tuple[socket.socket, str]:
    """The socket of a process that `Forker.spawn` or `restart` began, and its scope or mark."""
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    return connection, sys.argv[2]


def restart(module: str, connection: socket.socket) -> NoReturn:
    """In a child, become a new interpreter that runs `module`, which must restore `MARK`."""
    connection.set_inheritable(True)
    mark = os.environ.pop(MARK)  # or a sweep would take this for a process that a child has left
    arguments = ["-P", "-m", module, str(connection.fileno()), mark]
    os.execv(sys.executable, [sys.executable, *arguments])


def serve(orders: socket.socket, scope: str, *, nested: bool = False) -> None:
    """Obey orders. Like `os.fork` this returns in each child, where `orders` is the child's socket.

    With `nested`, the children become nurseries themselves, under the same giver of orders.
    """
    _Nursery(orders, scope, nested).serve()


def prepare_output() -> None:
    """Have whatever a child prints reach its log at once, and a crash say where it happened."""
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    faulthandler.enable()


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        try:  # noqa: SIM105
            stream.flush()  # type: ignore[union-attr]
        except Exception:  # user code may have closed it, or put anything there
            pass


class _Nursery:
    """After a fork, each page that either side touches is copied. So this runs little code."""

    def __init__(self, orders: socket.socket, scope: str, nested: bool) -> None:
        self._orders, self._scope, self._nested = orders, scope, nested
        self._names: dict[int, int] = {}  # by pid
        self._wakeup = os.pipe()

    def serve(self) -> None:
        kernel.adopt_orphans()
        os.set_blocking(self._wakeup[1], False)
        signal.set_wakeup_fd(self._wakeup[1], warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        flush_output()
        gc.freeze()  # a collection in a child would otherwise copy every page
        orders, wakeup = watched = [self._orders.fileno(), self._wakeup[0]]
        while True:
            ready, _, _ = select.select(watched, (), ())
            try:
                if wakeup in ready:
                    os.read(wakeup, 4096)
                    self._reap()
                if orders in ready and self._obey():
                    return
            except ConnectionError:
                self._close_down()

    def _obey(self) -> bool:
        """True in a new child."""
        record, attached, _, _ = self._orders.recvmsg(RECORD.size, _ROOM_FOR_DESCRIPTORS)
        if not record:
            self._close_down()
        name, order = RECORD.unpack(record)
        if order == FORK:
            return self._fork(name, *DESCRIPTORS.unpack(attached[0][2]))
        if order == PING:
            self._orders.sendall(record)
        else:
            for pid in [pid for pid, known in self._names.items() if known == name]:
                os.kill(pid, order)
        return False

    def _fork(self, name: int, connection: int, output: int) -> bool:
        try:
            pid = os.fork()
        except OSError:
            self._orders.sendall(RECORD.pack(name, COULD_NOT_FORK))
        else:
            if pid == 0:
                self._become_child(name, connection, output)
                return True
            self._names[pid] = name
        os.close(connection)
        os.close(output)
        return False

    def _become_child(self, name: int, connection: int, output: int) -> None:
        _signal.set_wakeup_fd(-1)
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        os.setsid()
        kernel.adopt_orphans()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(connection, self._orders.fileno(), inheritable=False)
        for descriptor in (*self._wakeup, connection, output):
            os.close(descriptor)
        os.environ[MARK] = mark_of(self._scope, name)

    def _reap(self) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if (name := self._names.pop(pid, None)) is not None:
                if code := os.waitstatus_to_exitcode(status):
                    self._sweep(pid, name)
                self._orders.sendall(RECORD.pack(name, code))

    def _sweep(self, pid: int, name: int) -> None:
        from tradewind.processes.sweep import kill_strays  # psutil would slow every fork

        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        kill_strays(self._names, self._scope, mark_of(self._scope, name))

    def _close_down(self) -> NoReturn:
        # Nurseries are closing down too. To kill one now would leave its children running.
        deadline = time.monotonic() + _TIME_TO_CLOSE_DOWN * self._nested
        while self._names and time.monotonic() < deadline:
            if pid := os.waitpid(-1, os.WNOHANG)[0]:
                self._names.pop(pid, None)
            else:
                time.sleep(0.002)
        for pid in self._names:
            os.kill(pid, signal.SIGKILL)
        while self._names:
            pid, name = self._names.popitem()
            os.waitpid(pid, 0)
            self._sweep(pid, name)
        os._exit(0)

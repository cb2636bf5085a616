"""The outside of a fork server, for an asyncio program. `nursery` is the inside."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

import msgspec

from tradewind.processes.exits import ORPHANED
from tradewind.processes.framing import frame, take_frame
from tradewind.processes.orders import DESCRIPTORS, FORK, NOBODY, PING, RECORD

T = TypeVar("T")

Sink = Callable[[bytes], object]

# A nursery that has stopped starts no child and reports no end, so it is asked whether it has.
_PING_INTERVAL = 3.0
_PINGS_UNTIL_WOKEN, _PINGS_UNTIL_KILLED = 2, 10
_PIECE = 2**16

log = logging.getLogger(__name__)


class Child:
    """A forked process: its socket, its output and its end."""

    def __init__(self, forker: "Forker", name: int, connection: socket.socket, output: int) -> None:
        self.forker, self.name = forker, name
        self._loop = asyncio.get_running_loop()
        self.exit_code: asyncio.Future[int] = self._loop.create_future()
        self._connection, self._unread, self._is_heard = connection, bytearray(), True
        self._news: asyncio.Future[None] | None = None
        self._output: int | None = output
        self._sink: Sink = lambda _: None
        self._as_forker: Forker | None = None
        connection.setblocking(False)
        os.set_blocking(output, False)
        self._loop.add_reader(connection.fileno(), self._read_connection)
        self._loop.add_reader(output, self._read_output)

    def send_output_to(self, sink: Sink) -> None:
        """`sink` gets its stdout and stderr in pieces, and `b""` at their end."""
        self._sink = sink

    async def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its end is reported by `receive` and `exit_code`
            await self._loop.sock_sendall(self._connection, frame(message))

    async def receive(self, decoder: "msgspec.msgpack.Decoder[T]") -> T | None:
        """None once it will send no more."""
        while (body := take_frame(self._unread)) is None:
            if not self._is_heard:
                return None
            self._news = self._loop.create_future()
            await self._news
        return decoder.decode(body)

    def signal(self, number: signal.Signals) -> None:
        if not self.exit_code.done():
            self.forker.order(self.name, number)

    def drain_output(self) -> None:
        """Pass on what it has written so far. Bounded, as a descendant may go on writing."""
        for _ in range(16):
            if not self._read_output():
                break

    def hang_up(self) -> None:
        """What it has sent can still be received."""
        if self._connection.fileno() >= 0:
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Output is still passed on, until the last process that could write any has gone."""
        self._stop_hearing()
        self._connection.close()

    def into_forker(self) -> "Forker":
        """For a child that has become a nursery itself."""
        self._stop_hearing()
        self._as_forker = Forker(socket.socket(fileno=self._connection.detach()), self.signal)
        return self._as_forker

    def _end(self, code: int) -> None:
        self.exit_code.set_result(code)
        self.hang_up()  # its descendants may hold the socket open

    def _read_connection(self) -> None:
        try:
            data = self._connection.recv(_PIECE)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self._unread += data
        if data:
            self._tell_receiver()
        else:
            self._stop_hearing()

    def _stop_hearing(self) -> None:
        if self._is_heard:
            self._is_heard = False
            self._loop.remove_reader(self._connection.fileno())
            self._tell_receiver()

    def _tell_receiver(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    def _read_output(self) -> bool:
        if self._output is None:
            return False
        try:
            data = os.read(self._output, _PIECE)
        except BlockingIOError:
            return False
        if not data:
            self._loop.remove_reader(self._output)
            os.close(self._output)
            self._output = None
        self._sink(data)
        return bool(data)


class Forker:
    def __init__(self, orders: socket.socket, signal_it: Callable[[signal.Signals], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._orders = orders
        self._children: dict[int, Child] = {}
        self._unsent: deque[tuple[bytes, list[int]]] = deque()
        self._unread = b""
        self._process: subprocess.Popen[bytes] | None = None
        self._retiring = False
        self._signal_it, self._unanswered = signal_it, 0
        self._pinger = self._loop.call_later(_PING_INTERVAL, self._ping)
        self.is_open = True
        orders.setblocking(False)
        self._loop.add_reader(orders, self._read_ends)

    @classmethod
    def spawn(cls, module: str, scope: str) -> Self:
        """Start a new interpreter that runs `module`, which must call `nursery.serve`."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), scope],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        forker = cls(ours, process.send_signal)
        forker._process = process
        return forker

    def fork(self, name: int, sink: Sink | None = None) -> Child:
        ours, theirs = socket.socketpair()
        output, its_output = os.pipe()
        child = self._children[name] = Child(self, name, ours, output)
        if sink:
            child.send_output_to(sink)
        self.order(name, FORK, [theirs.detach(), its_output])
        return child

    def order(self, name: int, order: int, descriptors: list[int] | None = None) -> None:
        self._unsent.append((RECORD.pack(name, order), descriptors or []))
        if not self.is_open:
            self.close()
        elif len(self._unsent) == 1:
            self._send()

    def retire(self) -> None:
        """Close once the last child has ended."""
        self._retiring = True
        if not self._children:
            self.close()

    def close(self) -> None:
        """The nursery kills its children, and ends."""
        if self.is_open:
            self.is_open = False
            self._pinger.cancel()
            if self._unanswered:
                self._signal_it(signal.SIGCONT)
            self._loop.remove_reader(self._orders)
            self._loop.remove_writer(self._orders)
            self._orders.close()
        while self._unsent:
            self._drop_first_unsent()
        while self._children:
            self._children.popitem()[1]._end(ORPHANED)

    def close_nested(self) -> None:
        """Also those of its children that are nurseries, for which it would wait."""
        for child in list(self._children.values()):  # a signal to one may find this one dead
            if child._as_forker:
                child._as_forker.close_nested()
        self.close()

    def wait_closed(self, timeout: float) -> None:
        if self._process:
            try:
                self._process.wait(timeout)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def _ping(self) -> None:
        self._pinger = self._loop.call_later(_PING_INTERVAL, self._ping)
        if self._unanswered >= _PINGS_UNTIL_KILLED:
            log.error("A process that forks others has hung, and is killed.")
            self._signal_it(signal.SIGKILL)
            self.close()
        elif self._children:
            if self._unanswered >= _PINGS_UNTIL_WOKEN:
                self._signal_it(signal.SIGCONT)
            self._unanswered += 1
            self.order(NOBODY, PING)

    def _send(self) -> None:
        try:
            while self._unsent:
                record, descriptors = self._unsent[0]
                if descriptors:
                    rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, DESCRIPTORS.pack(*descriptors)
                    self._orders.sendmsg([record], [rights])
                else:
                    self._orders.send(record)
                self._drop_first_unsent()
        except BlockingIOError:
            self._loop.add_writer(self._orders, self._send_more)
        except OSError:
            self.close()

    def _send_more(self) -> None:
        self._loop.remove_writer(self._orders)
        self._send()

    def _drop_first_unsent(self) -> None:
        for descriptor in self._unsent.popleft()[1]:
            os.close(descriptor)

    def _read_ends(self) -> None:
        try:
            data = self._orders.recv(_PIECE)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._unread += data
        whole = len(self._unread) - len(self._unread) % RECORD.size
        for name, code in RECORD.iter_unpack(self._unread[:whole]):
            self._unanswered = 0
            if name != NOBODY:
                self._children.pop(name)._end(code)
        self._unread = self._unread[whole:]
        if not data or (self._retiring and not self._children):
            self.close()

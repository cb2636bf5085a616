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
from tradewind.processes.framing import HEADER, frame
from tradewind.processes.orders import FORK, NOBODY, PING, RECORD

T = TypeVar("T")

Sink = Callable[[bytes], object]

# A nursery that has stopped starts no child and reports no end, so it is asked whether it has.
_PING_INTERVAL = 3.0
_PINGS_UNTIL_WOKEN, _PINGS_UNTIL_KILLED = 2, 10

log = logging.getLogger(__name__)


class Child:
    """A forked process: its socket, its output and its end."""

    def __init__(
        self, forker: "Forker", name: int, connection: socket.socket, output: int, sink: Sink
    ) -> None:
        self.name = name
        self._loop = asyncio.get_running_loop()
        self.exit_code: asyncio.Future[int] = self._loop.create_future()
        self.forker, self._connection, self._sink = forker, connection, sink
        self._output: int | None = output
        connection.setblocking(False)
        os.set_blocking(output, False)
        self._loop.add_reader(output, self._read_output)
        # Its descendants may hold the socket open. What it has sent can still be read after this.
        self.exit_code.add_done_callback(lambda _: self.hang_up())

    async def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its end is reported by `receive` and `exit_code`
            await self._loop.sock_sendall(self._connection, frame(message))

    async def receive(self, decoder: "msgspec.msgpack.Decoder[T]") -> T | None:
        """None once it will send no more."""
        try:
            (size,) = HEADER.unpack(await self._read(HEADER.size))
            return decoder.decode(await self._read(size))
        except (EOFError, ConnectionError):
            return None

    def signal(self, number: signal.Signals) -> None:
        if not self.exit_code.done():
            self.forker.order(self.name, number)

    def drain_output(self) -> None:
        """Pass on what it has written so far. Bounded, as a descendant may go on writing."""
        for _ in range(16):
            if not self._read_output():
                break

    def hang_up(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Output is still passed on, until the last process that could write any has gone."""
        self._connection.close()

    def into_forker(self) -> "Forker":
        """For a child that has become a nursery itself."""
        return Forker(socket.socket(fileno=self._connection.detach()), self.signal)

    async def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            if not (count := await self._loop.sock_recv_into(self._connection, rest)):
                raise EOFError
            rest = rest[count:]
        return data

    def _read_output(self) -> bool:
        if self._output is None:
            return False
        try:
            data = os.read(self._output, 65536)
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

    def fork(self, name: int, sink: Sink) -> Child:
        """`sink` gets the child's stdout and stderr in pieces, and `b""` at their end."""
        ours, theirs = socket.socketpair()
        output, its_output = os.pipe()
        child = self._children[name] = Child(self, name, ours, output, sink)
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
            self._children.popitem()[1].exit_code.set_result(ORPHANED)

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
                    socket.send_fds(self._orders, [record], descriptors)
                else:
                    self._orders.send(record)
                self._drop_first_unsent()
            self._loop.remove_writer(self._orders)
        except BlockingIOError:
            self._loop.add_writer(self._orders, self._send)
        except OSError:
            self.close()

    def _drop_first_unsent(self) -> None:
        for descriptor in self._unsent.popleft()[1]:
            os.close(descriptor)

    def _read_ends(self) -> None:
        try:
            data = self._orders.recv(65536)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._unread += data
        whole = len(self._unread) - len(self._unread) % RECORD.size
        for name, code in RECORD.iter_unpack(self._unread[:whole]):
            self._unanswered = 0
            if name != NOBODY:
                self._children.pop(name).exit_code.set_result(code)
        self._unread = self._unread[whole:]
        if not data or (self._retiring and not self._children):
            self.close()

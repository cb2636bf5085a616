"""The service that sends on what this home's services have written to their logs."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from tradewind.archive.backlog import MOST_WAITING, Backlog, Stretch
from tradewind.archive.stores import Piece, Receipt, Sink
from tradewind.archive.sweeper import QUIET_FOR, Sweeper
from tradewind.logs import journal, reader
from tradewind.model.errors import TradewindError
from tradewind.model.secrets import known
from tradewind.processes import progress
from tradewind.processes.locks import file_lock
from tradewind.store.outage import Outage

NAME = "log-shipper"
INTERVAL = 2.0  # Google takes one write a second to an object's name

_THREADS, _AT_ONCE = 8, 32
_LONGEST_ROUND = 180.0
_TIME_TO_FINISH = 5.0
_LOSS_IS_NEWS_FOR = 3600.0
_LOOP = "its uploads"

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")
Publish = Callable[[dict[str, object]], None]


class _Gone(Exception):
    """The local log no longer has the bytes."""


def serve(sink: Sink, sweeper: Sweeper | None, stop: threading.Event, publish: Publish) -> None:
    """A home has one shipper at work. Others stand by."""
    journal.folder().mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(file_lock(journal.folder() / "lock", timeout=0))
                break
            except TimeoutError:
                publish({"role": "standby"})
            if stop.wait(INTERVAL):
                return
        Shipper(sink, sweeper, publish).run(stop)


class Shipper:
    def __init__(self, sink: Sink, sweeper: Sweeper | None, publish: Publish) -> None:
        self._sink, self._sweeper, self._publish = sink, sweeper, publish
        self._backlog = Backlog(journal.folder() / "backlog")
        self._threads = ThreadPoolExecutor(_THREADS)
        self._outage = Outage(log, "The store of logs")
        self._trouble: str | None = None
        self._disk_trouble: str | None = None
        self._losses, self._last_loss, self._lost_at = 0, "", 0.0

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            due = time.monotonic() + INTERVAL
            self.turn(until=due)
            stop.wait(max(due - time.monotonic(), 0))
        self.turn(until=time.monotonic() + _TIME_TO_FINISH, quiet_for=0)
        if left := len(self._backlog):
            log.warning("%d logs are not wholly shipped. The next start sends the rest.", left)

    def turn(self, until: float, quiet_for: float = QUIET_FOR) -> None:
        """Take in the journal, and send until all is sent, the store fails or the time is up."""
        progress.note(_LOOP)
        self._disk_trouble = None
        with self._despite_the_disk(), journal.taken() as entries:
            for stretch in self._backlog.add(entries):
                self._lose(stretch, f"more than {MOST_WAITING:,} logs were waiting")
            self._backlog.save()
        while self._backlog and self._round() and time.monotonic() < until:
            self._publish(self._condition())
        with self._despite_the_disk():
            self._backlog.save()
        self._publish(self._condition())
        if self._sweeper and not self._trouble:
            self._sweep(self._sweeper, quiet_for, until)

    @contextmanager
    def _despite_the_disk(self) -> Iterator[None]:
        """When the disk is full, what is known of should leave the machine all the same."""
        try:
            yield
        except OSError as error:
            self._disk_trouble = f"Cannot write in {journal.folder()}: {error.strerror}."

    def _round(self) -> bool:
        """A piece of each log whose turn it is. False if the store has taken none."""
        # A store that is in trouble is not asked more than it takes to learn that it is back.
        stretches = self._backlog.next(_THREADS if self._trouble else _AT_ONCE)
        failures = []
        for stretch, sending in self._each(self._send, stretches):
            try:
                length, receipt = sending.result()
            except _Gone as error:
                self._lose(stretch, str(error))
                self._backlog.drop(stretch)
            except Exception as error:
                failures.append(error)
                self._backlog.put_last(stretch)
            else:
                self._backlog.advance(stretch, length, receipt.settled)
                if receipt.refusal:
                    self._lose(stretch, receipt.refusal)
                if self._sweeper and not stretch.unsent:
                    self._sweeper.note(stretch.stream.subject, stretch.end + stretch.shift)
        self._judge(failures)
        return len(failures) < len(stretches)

    def _sweep(self, sweeper: Sweeper, quiet_for: float, until: float) -> None:
        waiting, later = self._backlog.subjects(), []
        while time.monotonic() < until and (due := sweeper.take_due(quiet_for, _AT_ONCE)):
            idle = (each for each in due if each.subject not in waiting)
            for sent, sweeping in self._each(sweeper.sweep, idle):
                if error := sweeping.exception():
                    log.warning("%s is not deleted. %s", sent.subject.path, error)
                    if isinstance(error, TradewindError):  # of the store, which will be back
                        later.append(sent)
                elif not sweeping.result():
                    later.append(sent)
        for sent in later:
            sweeper.note(sent.subject, sent.size)

    def _each(self, work: Callable[[T], R], items: Iterable[T]) -> list[tuple[T, Future[R]]]:
        """Several at a time. Returns when all are done."""
        begun = [(item, self._threads.submit(work, item)) for item in items]
        deadline = time.monotonic() + _LONGEST_ROUND
        while wait([future for _, future in begun], timeout=1).not_done:
            # A thread cannot be stopped. If one outlasts its timeouts, the watchdog restarts us.
            if time.monotonic() < deadline:
                progress.note(_LOOP)
        progress.note(_LOOP)
        return begun

    def _send(self, stretch: Stretch) -> tuple[int, Receipt]:
        data = _next_bytes(stretch, self._sink.piece_size)
        piece = Piece(stretch.stream, stretch.settled, data, stretch.written_at)
        return len(data), self._sink.put(piece)

    def _judge(self, failures: Sequence[Exception]) -> None:
        if not failures:
            self._trouble = None
            self._outage.end()
            return
        kind = (
            "" if isinstance(error := failures[0], TradewindError) else f"{type(error).__name__}: "
        )
        self._trouble = known.hide(f"{kind}{error}")
        self._outage.note(TradewindError(self._trouble))

    def _lose(self, stretch: Stretch, why: str) -> None:
        self._last_loss = known.hide(f"{stretch.stream.subject.path}, as {why}")
        if time.monotonic() - self._lost_at > INTERVAL:  # there may be thousands at once
            log.error("Could not ship all of %s.", self._last_loss)
        self._losses, self._lost_at = self._losses + 1, time.monotonic()

    def _condition(self) -> dict[str, object]:
        is_recent = self._losses and time.monotonic() - self._lost_at < _LOSS_IS_NEWS_FOR
        return {
            "unsent_bytes": self._backlog.unsent_bytes(),
            "seconds_behind": round(self._backlog.longest_wait()),
            "trouble": self._trouble or self._disk_trouble,
            "losses": self._losses,
            "last_loss": self._last_loss if is_recent else None,
        }


def _next_bytes(stretch: Stretch, most: int) -> bytes:
    length, sample = min(stretch.end - stretch.settled, most), stretch.sample
    try:
        with reader.open_log(stretch.stream.subject.path) as file:
            sampled = os.pread(file.fileno(), sample.length, sample.position)
            data = os.pread(file.fileno(), length, stretch.settled + stretch.shift)
    except (FileNotFoundError, PermissionError) as error:
        raise _Gone(f"the file cannot be opened: {error.strerror}") from None
    if len(data) < length or sample != journal.Sample.of(sampled, sample.position):
        raise _Gone("the file has been replaced or cut short")
    # Up to a line's end, if that leaves a piece which is worth sending.
    cut = data.rfind(b"\n", most // 2) + 1 if stretch.settled + length < stretch.end else 0
    return data[:cut] if cut else data

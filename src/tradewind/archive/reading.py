"""Finding a log: the local file, unless the remote store has more of it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from tradewind.archive.stores import Source, StoreError
from tradewind.config import settings
from tradewind.logs import former, from_json, reader
from tradewind.logs.paths import Subject
from tradewind.logs.reader import LocalLog, Log
from tradewind.model.errors import TradewindError
from tradewind.model.records import RunRecord
from tradewind.model.secrets import known

_TIME_TO_ARRIVE = timedelta(seconds=10)
_LOCAL_INTERVAL, _REMOTE_INTERVAL = 0.1, 1.0
_USUAL_LAG = 5.0  # a turn of the shipper, an upload, and an index's refresh
_TIME_TO_COMPARE, _TIME_TO_QUOTE = 3.0, 5.0
_REST_AFTER_FAILURE = _PATIENCE_OF_FOLLOWER = 30.0

_resting_until, _last_failure = 0.0, ""

log = logging.getLogger(__name__)

T = TypeVar("T")


def find(subject: Subject, run: RunRecord | None = None) -> Log:
    """Raises `OSError` if it is in neither place, and `StoreError` if that cannot be told."""
    if run and run.imported_at:
        return from_json.readable(_find_either(subject, former.subject_of(run, subject)))
    try:
        local = LocalLog(subject.path)
    except FileNotFoundError:
        with _as_the_only_copy():
            remote = source.find(subject) if (source := _source()) else None
        if remote:
            return remote
        raise
    with _beside_a_local_copy():
        if (source := _source()) and _has_more(source, subject, local):
            return source.find(subject) or local
    return local


def tail(subject: Subject, lines: int, most_bytes: int, run: RunRecord | None = None) -> str:
    """For a message that must go out whatever the store does. Raises as `find` does."""
    if run and run.imported_at:
        return _within(_TIME_TO_QUOTE, lambda: reader.tail(find(subject, run), lines, most_bytes))

    def ask() -> str | None:
        found = source.find(subject) if (source := _source()) else None
        return reader.tail(found, lines, most_bytes) if found else None

    try:
        local = LocalLog(subject.path)
    except FileNotFoundError:
        with _as_the_only_copy():
            text = _within(_TIME_TO_QUOTE, ask) if _source() else None
        if text is None:
            raise
        return text
    with _beside_a_local_copy():
        is_longer = (source := _source()) and _has_more(source, subject, local)
        if is_longer and (text := _within(_TIME_TO_QUOTE, ask)):
            return text
    return reader.tail(local, lines, most_bytes)


def await_end(ended_at: datetime) -> None:
    """Let a try's last lines reach the store. A local file may have only a note of its death."""
    with suppress(TradewindError):  # which the reading will tell of
        if _source():
            since = max((datetime.now(UTC) - ended_at).total_seconds(), 0)
            time.sleep(max(_USUAL_LAG - since, 0))


def may_lack_its_end(found: Log | None, ended_at: datetime | None) -> bool:
    """The last lines reach the remote store a little after a try has ended."""
    if isinstance(found, LocalLog) or not ended_at or not _source():
        return False
    return datetime.now(UTC) < ended_at + _TIME_TO_ARRIVE


def follow(
    subject: Subject, ended_at: Callable[[], datetime | None], run: RunRecord
) -> Iterator[bytes]:
    """Pieces of the log as it grows, until its try has ended."""
    offset, answered_at = 0, time.monotonic()
    end: datetime | None = None
    while True:
        end, found = end or ended_at(), None  # asked first, or the last lines could be missed
        try:
            for piece in reader.pieces(found := find(subject, run), offset):
                offset += len(piece)
                yield piece
        except FileNotFoundError:
            pass
        except StoreError:
            if time.monotonic() - answered_at > _PATIENCE_OF_FOLLOWER:
                raise
            time.sleep(_REMOTE_INTERVAL)
            continue
        if end and not may_lack_its_end(found, end):
            return
        answered_at = time.monotonic()
        time.sleep(_REMOTE_INTERVAL if _source() else _LOCAL_INTERVAL)


def _find_either(subject: Subject, formerly: Subject | None) -> Log:
    try:
        return find(subject)
    except FileNotFoundError:
        if not formerly:
            raise
    return find(formerly)


def _source() -> Source | None:
    if not settings.REMOTE_LOGGING.get():
        return None
    from tradewind.archive import choice  # here, or it would weigh on every command

    return choice.source()


@contextmanager
def _as_the_only_copy() -> Iterator[None]:
    try:
        yield
    except TradewindError as error:
        said = f"The log is not on this machine, and the remote store cannot be read. {error}"
        raise StoreError(known.hide(said)) from None


@contextmanager
def _beside_a_local_copy() -> Iterator[None]:
    try:
        yield
    except TradewindError as error:
        log.warning("Only what this machine has of a log is read. %s", error)


def _has_more(source: Source, subject: Subject, local: LocalLog) -> bool:
    if time.monotonic() < _resting_until:
        return False
    return _within(_TIME_TO_COMPARE, lambda: source.size_of(subject)) > local.size


def _within(seconds: float, ask: Callable[[], T]) -> T:
    """After a failure the store is left alone for a while, or every reader would wait for it."""
    global _resting_until, _last_failure

    def answer() -> None:
        try:
            future.set_result(ask())
        except Exception as error:
            future.set_exception(error)

    if time.monotonic() >= _resting_until:
        future: Future[T] = Future()
        # A pool's thread would keep a command from ending.
        threading.Thread(target=answer, daemon=True).start()
        try:
            return future.result(seconds)
        except TimeoutError:
            _last_failure = f"The remote store has not answered in {seconds:g} s."
        except TradewindError as error:
            _last_failure = str(error)
        _resting_until = time.monotonic() + _REST_AFTER_FAILURE
    raise StoreError(_last_failure)

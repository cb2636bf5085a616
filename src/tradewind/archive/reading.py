"""Finding a log: the local file, unless the remote store has more of it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta

from tradewind.archive.stores import Source, StoreError
from tradewind.config import settings
from tradewind.logs import reader
from tradewind.logs.paths import Subject
from tradewind.logs.reader import LocalLog, Log
from tradewind.model.errors import TradewindError
from tradewind.model.secrets import known

_TIME_TO_ARRIVE = timedelta(seconds=10)
_LOCAL_INTERVAL, _REMOTE_INTERVAL = 0.1, 1.0
_TIME_TO_COMPARE = 3.0
_REST_AFTER_FAILURE = _PATIENCE_OF_FOLLOWER = 30.0

_resting_until = 0.0

log = logging.getLogger(__name__)


def find(subject: Subject) -> Log:
    """Raises `OSError` if it is in neither place, and `StoreError` if that cannot be told."""
    try:
        local = LocalLog(subject.path)
    except FileNotFoundError:
        if remote := _only_remote(subject):
            return remote
        raise
    return _longer_remote(subject, local.size) or local


def may_lack_its_end(found: Log | None, ended_at: datetime | None) -> bool:
    """The last lines reach the remote store a little after a try has ended."""
    if isinstance(found, LocalLog) or not ended_at or not _source():
        return False
    return datetime.now(UTC) < ended_at + _TIME_TO_ARRIVE


def follow(subject: Subject, ended_at: Callable[[], datetime | None]) -> Iterator[bytes]:
    """Pieces of the log as it grows, until its try has ended."""
    offset, answered_at = 0, time.monotonic()
    end: datetime | None = None
    while True:
        end, found = end or ended_at(), None  # asked first, or the last lines could be missed
        try:
            for piece in reader.pieces(found := find(subject), offset):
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


def _source() -> Source | None:
    if not settings.REMOTE_LOGGING.get():
        return None
    from tradewind.archive import choice  # here, or it would weigh on every command

    return choice.source()


def _only_remote(subject: Subject) -> Log | None:
    try:
        return source.find(subject) if (source := _source()) else None
    except TradewindError as error:
        said = f"The log is not on this machine, and the remote store cannot be read. {error}"
        raise StoreError(known.hide(said)) from None


def _longer_remote(subject: Subject, size: int) -> Log | None:
    """A store that is in trouble keeps no page or alert waiting for what is here."""
    global _resting_until
    if time.monotonic() < _resting_until:
        return None
    try:
        source = _source()
        return source.find(subject) if source and _size_in(source, subject) > size else None
    except TradewindError as error:
        _resting_until = time.monotonic() + _REST_AFTER_FAILURE
        log.warning("Only what this machine has of a log is read. %s", error)
        return None


def _size_in(source: Source, subject: Subject) -> int:
    def ask() -> None:
        try:
            answer.set_result(source.size_of(subject))
        except Exception as error:
            answer.set_exception(error)

    answer: Future[int] = Future()
    threading.Thread(target=ask, daemon=True).start()  # a pool's would keep a command from ending
    try:
        return answer.result(_TIME_TO_COMPARE)
    except TimeoutError:
        raise StoreError(f"The remote store has not answered in {_TIME_TO_COMPARE:g} s.") from None

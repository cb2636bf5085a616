"""The log of one try, from any point to its present end."""

import codecs
from collections.abc import Iterator

from tradewind.archive import reading
from tradewind.archive.stores import StoreError
from tradewind.logs.paths import Subject
from tradewind.logs.reader import Log
from tradewind.model.errors import Forbidden, NotFound
from tradewind.model.records import RunRecord
from tradewind.model.states import FINISHED_STATES, TaskState
from tradewind.operations.browsing import instances, runs
from tradewind.operations.browsing.instances import Place
from tradewind.operations.browsing.view import View

_PIECE = 2**18
_AT_REST = FINISHED_STATES | {None, TaskState.UP_FOR_RETRY}


class Excerpt:
    """Of whole lines, unless one is longer than a piece. One still being written is left out."""

    def __init__(
        self, view: View, place: Place, try_number: int, start: int, room: int | None = None
    ) -> None:
        instance = instances.get(view, place)
        # The first try's log can be waited for, unless the task has ended without one.
        if try_number > max(instance.try_number, instance.state not in FINISHED_STATES):
            raise NotFound(f"Task {place.task_id!r} has had {instance.try_number} tries so far.")
        # Decided before the file is looked at, or its last lines could be missed.
        is_at_rest = try_number == instance.try_number and instance.state in _AT_REST
        self.is_last = is_at_rest or try_number < instance.try_number
        self.start = self.end = start
        subject, self._absence = Subject(*place, try_number), ""
        self._log = log = _find(subject, runs.find(view, place.dag_id, place.run_id))
        if is_at_rest and reading.may_lack_its_end(log, instance.end_date):
            self.is_last = False
        if log:
            limit = max(log.size if room is None else min(log.size, start + room), start)
            self.is_last &= limit >= log.size
            self.end = limit if self.is_last else _last_break(log, start, limit)
        elif self.is_last and not start:
            self._absence = (
                f"There is no log of try {try_number} at {subject.path}. The task had no "
                "process, or its machine does not share its log folder with this server.\n"
            )

    def read(self, start: int, end: int) -> bytes:
        return self._log.read(start, end) if self._log else b""

    def texts(self) -> Iterator[str]:
        if self.start == self.end:
            yield from filter(None, [self._absence])
            return
        decoder, at = codecs.getincrementaldecoder("utf-8")(errors="replace"), self.start
        try:
            while piece := self.read(at, min(at + _PIECE, self.end)):
                if at + len(piece) < self.end:
                    piece = piece[: piece.rfind(b"\n") + 1] or piece
                at += len(piece)
                yield decoder.decode(piece, final=at == self.end)
        except StoreError as error:  # when the reply has begun, and can no longer be a refusal
            yield f"(The rest of this log cannot be read now. {error})\n"


def _find(subject: Subject, run: RunRecord) -> Log | None:
    try:
        return reading.find(subject, run)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Forbidden(f"The log {subject.path} cannot be read: {error.strerror}.") from None


def _last_break(log: Log, start: int, limit: int) -> int:
    since = max(start, limit - _PIECE)
    found = log.read(since, limit).rfind(b"\n") + 1
    return since + found if found or since == start else limit

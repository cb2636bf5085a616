"""Reading a log from an index. Pages ask by the byte, so it is copied to a nameless file."""

import os
import tempfile
import threading
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from tradewind.archive.documents import ATTEMPT, BYTES, Dialect, Document, as_line
from tradewind.archive.index import Cluster
from tradewind.archive.stores import StoreError
from tradewind.logs.paths import Subject
from tradewind.logs.reader import Log

MOST_BYTES = 2**28  # of one copy, and of all the others together
_MOST_COPIES = 32
_PAGE = 5_000  # an index gives at most 10,000 at once
_SEARCHING = {
    "ignore_unavailable": "true",
    "allow_partial_search_results": "false",
}
_SURVEY = {
    "written": {"sum": {"field": BYTES}},
    "indexes": {"terms": {"field": "_index", "size": 100}},
}
_RETRY_DELAYS = (0.2, 0.5, 1.0)  # an index that is being created fails every search that covers it
_CUT = b"(The rest of this log is only in the index, as it is too long to be shown from there.)\n"


class _Tally(NamedTuple):
    lines: int = 0
    written: int = 0  # the bytes that those lines had in the local log


class _Copy:
    """It only grows, so a reader needs no lock. Its file goes with its last reader."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.size, self.tally, self.is_cut = 0, _Tally(), False
        self.cursor: list[Any] | None = None
        self.updating = threading.Lock()

    def __del__(self) -> None:
        self._file.close()

    def add(self, data: bytes) -> None:
        self.is_cut = self.size + len(data) > MOST_BYTES
        self.size += self._file.write(_CUT if self.is_cut else data)
        self._file.flush()

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._file.fileno(), end - start, start)


class _Snapshot(NamedTuple):
    copy: _Copy
    size: int

    def read(self, start: int, end: int) -> bytes:
        return self.copy.read(start, end)


class IndexReader:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._cluster = dialect, Cluster(dialect)
        self._patterns: str = dialect.setting("index_patterns").get().replace(" ", "")
        self._copies: dict[Subject, _Copy] = {}  # the least recently read first
        self._keeping = threading.Lock()

    def find(self, subject: Subject) -> Log | None:
        tally, indexes = self._survey(subject)
        if not tally.lines:
            return None
        try:
            copy = self._copy_of(subject, afresh=False)
            if not self._update(copy, subject, tally, indexes):
                # A line has grown, or has arrived after one that follows it.
                self._update(copy := self._copy_of(subject, afresh=True), subject, tally, indexes)
        except OSError as error:
            self._copy_of(subject, afresh=True)
            raise StoreError(
                f"Cannot write in {tempfile.gettempdir()}: {error.strerror}."
            ) from None
        return _Snapshot(copy, copy.size) if copy.size else None

    def size_of(self, subject: Subject) -> int:
        return self._survey(subject)[0].written

    def _survey(self, subject: Subject) -> tuple[_Tally, str]:
        """How much of the log there is, and in which indexes to read it."""
        reply = self._search(subject, self._patterns, size=0, track_total_hits=True, aggs=_SURVEY)
        if not (lines := reply["hits"]["total"]["value"]):
            return _Tally(), self._patterns
        found = reply["aggregations"]
        # A wildcard may cover an unrelated index whose `offset` is text, and fails every sort.
        is_wide = "*" in self._patterns or self._patterns == "_all"
        names = ",".join(each["key"] for each in found["indexes"]["buckets"])
        return _Tally(lines, int(found["written"]["value"])), names if is_wide else self._patterns

    def _update(self, copy: _Copy, subject: Subject, known: _Tally, indexes: str) -> bool:
        """Whether it now has all that the index is `known` to have."""
        order = {"order": "asc", "missing": "_first", "unmapped_type": "long"}
        sort = [{ATTEMPT: order}, {self._dialect.offset_field: order}]
        with copy.updating:
            while not copy.is_cut and (missing := known.lines - copy.tally.lines) > 0:
                after = {"search_after": copy.cursor} if copy.cursor else {}
                reply = self._search(subject, indexes, size=min(missing, _PAGE), sort=sort, **after)
                if not (hits := reply["hits"]["hits"]):
                    break
                documents = [hit["_source"] for hit in hits]
                copy.add(b"".join(as_line(d) for d in documents if self._is_shown(d, subject)))
                written = copy.tally.written + sum(each.get(BYTES, 0) for each in documents)
                copy.tally = _Tally(copy.tally.lines + len(hits), written)
                copy.cursor = hits[-1]["sort"]
            return copy.is_cut or copy.tally == known

    def _is_shown(self, document: Document, subject: Subject) -> bool:
        """A phrase also matches longer ids, and a template may give two logs the same id."""
        if document.get("log_id") != self._dialect.log_id(subject):
            return False
        if ATTEMPT not in document:  # one of Airflow's
            return document.get("message", document.get("event")) != self._dialect.end_mark
        return all(document.get(name) == value for name, value in subject._asdict().items())

    def _search(self, subject: Subject, indexes: str, **body: Any) -> Any:
        # A phrase, as log_id may be mapped as text or as a keyword.
        query = {"bool": {"filter": {"match_phrase": {"log_id": self._dialect.log_id(subject)}}}}
        content = msgspec.json.encode({"query": query, "track_total_hits": False} | body)
        path = f"/{quote(indexes, safe=',*')}/_search"
        return self._cluster.ask(path, content, "json", _SEARCHING, _RETRY_DELAYS)

    def _copy_of(self, subject: Subject, *, afresh: bool) -> _Copy:
        with self._keeping:
            copies, kept = self._copies, self._copies.pop(subject, None)
            while len(copies) >= _MOST_COPIES or sum(c.size for c in copies.values()) > MOST_BYTES:
                del copies[next(iter(copies))]
            copies[subject] = kept if kept and not afresh else _Copy()
            return copies[subject]

"""Reading a log from an index. Pages ask by the byte, so it is copied to a nameless file."""

import os
import tempfile
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from tradewind.archive.documents import ATTEMPT, BYTES, KEY, Dialect, Document, as_line, key_of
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
        self._last_id, self._last_line = "", b""

    def __del__(self) -> None:
        self._file.close()

    def add(self, hits: Iterable[Any]) -> None:
        data = b"".join(self._news_in(hit["_id"], as_line(hit["_source"])) for hit in hits)
        self.is_cut = self.size + len(data) > MOST_BYTES
        self.size += self._file.write(_CUT if self.is_cut else data)
        self._file.flush()

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._file.fileno(), end - start, start)

    def _news_in(self, id_: str, line: bytes) -> bytes:
        """A line that is sent again after its alias has rolled over is in two indexes."""
        known = self._last_line if id_ == self._last_id else b""
        self._last_id, self._last_line = id_, line
        return line.removeprefix(known)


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
        sort = [{ATTEMPT: order}, {self._dialect.offset_field: order}, {BYTES: order}]
        with copy.updating:
            while not copy.is_cut and (missing := known.lines - copy.tally.lines) > 0:
                after = {"search_after": copy.cursor} if copy.cursor else {}
                reply = self._search(subject, indexes, size=min(missing, _PAGE), sort=sort, **after)
                if not (hits := reply["hits"]["hits"]):
                    break
                copy.add(hit for hit in hits if self._is_shown(hit["_source"], subject))
                written = copy.tally.written + sum(hit["_source"].get(BYTES, 0) for hit in hits)
                copy.tally = _Tally(copy.tally.lines + len(hits), written)
                copy.cursor = hits[-1]["sort"]
            return copy.is_cut or copy.tally == known

    def _is_shown(self, document: Document, subject: Subject) -> bool:
        """The phrase of a `log_id` also matches longer ones."""
        if KEY in document:
            return bool(document[KEY] == key_of(subject))
        text = str(document.get("message", document.get("event")))
        is_its_own = document.get("log_id") == self._dialect.log_id(subject)
        return is_its_own and text.strip() != self._dialect.end_mark.strip()

    def _search(self, subject: Subject, indexes: str, **body: Any) -> Any:
        # Phrases, as a field may be mapped as text or as a keyword.
        of_airflow = {
            "filter": {"match_phrase": {"log_id": self._dialect.log_id(subject)}},
            "must_not": {"exists": {"field": KEY}},
        }
        either = [{"match_phrase": {KEY: key_of(subject)}}, {"bool": of_airflow}]
        query = {"bool": {"filter": {"bool": {"should": either}}}}
        content = msgspec.json.encode({"query": query, "track_total_hits": False} | body)
        path = f"/{quote(indexes, safe=',*')}/_search"
        match reply := self._cluster.ask(path, content, "json", _SEARCHING, _RETRY_DELAYS):
            case {"hits": {"hits": list()}} if not isinstance(reply["hits"].get("total"), int):
                return reply
        raise StoreError(
            f"{self._cluster} does not answer as Elasticsearch 7 or later, or OpenSearch, does. "
            f"Check {self._dialect.setting('host')}."
        )

    def _copy_of(self, subject: Subject, *, afresh: bool) -> _Copy:
        with self._keeping:
            copies, kept = self._copies, self._copies.pop(subject, None)
            while len(copies) >= _MOST_COPIES or sum(c.size for c in copies.values()) > MOST_BYTES:
                del copies[next(iter(copies))]
            copies[subject] = kept if kept and not afresh else _Copy()
            return copies[subject]

"""A log's lines as the documents that Airflow's users search for, and back again."""

import hashlib
import socket
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from string import Formatter
from typing import Any

from tradewind.archive import lookups
from tradewind.archive.stores import Piece
from tradewind.config.setting import DECLARED, Setting
from tradewind.logs import structured
from tradewind.logs.format import LINE, head, moment
from tradewind.logs.paths import Subject

Document = dict[str, Any]

# These are sorted and summed, which fails if any index in the search gives the name another type.
ATTEMPT, BYTES = "tradewind_attempt", "tradewind_bytes"
KEY = "tradewind_log"

# Lucene refuses a keyword of more than 32,766 bytes, and a byte that is not text becomes three.
_LONGEST_LINE = 10_000
_DATES = {
    "execution_date": "logical_date",
    "logical_date": "logical_date",
    "data_interval_start": "data_interval_start",
    "data_interval_end": "data_interval_end",
}


class Dialect:
    """The settings of `[elasticsearch]` or of `[opensearch]`, whichever is in use."""

    def __init__(self) -> None:
        self.section = structured.section()
        is_elastic = self.section == "elasticsearch"
        self.setting_to_write_index = self.setting("write_to_es" if is_elastic else "write_to_os")
        self.writes_index: bool = self.setting_to_write_index.get()
        self.writes_stdout: bool = self.setting("write_stdout").get()
        self.is_json: bool = self.setting("json_format").get()
        self.host: str = self.setting("host").get()
        self.offset_field: str = self.setting("offset_field").get()
        self.end_mark: str = self.setting("end_of_log_mark").get()
        self._template: str = self.setting("log_id_template").get()
        self._origin = {self.setting("host_field").get(): socket.gethostname()}
        self._fields = [name for name in structured.fields() if name in structured.OF_TASKS]
        self.log_id = lru_cache(maxsize=4096)(self._log_id)

    def setting(self, key: str, suffix: str = "") -> Setting[Any]:
        return DECLARED[self.section + suffix, key]

    def documents(self, piece: Piece) -> Iterator[tuple[str, Document]]:
        """Each with an id that its line has whenever it is sent."""
        stream, subject, offset = piece.stream, piece.stream.subject, piece.offset
        common = {
            "log_id": self.log_id(subject),
            "dag_id": subject.dag_id,
            "run_id": subject.run_id,
            "task_id": subject.task_id,
            "map_index": subject.map_index,
            "try_number": subject.try_number,
            KEY: key_of(subject),
            ATTEMPT: stream.attempt,
            **self._origin,
        }
        written = moment(piece.at)
        for line in _lines(piece.data):
            parts = _parts(line.removesuffix(b"\n").decode(errors="replace"), written)
            document = {name: parts[name] for name in self._fields} | common
            document |= {"@timestamp": parts["asctime"], "logger": parts["name"]}
            document |= {"message": parts["message"], BYTES: len(line)}
            if not line.endswith(b"\n"):
                document["is_unfinished"] = True
            # Nothing prints a byte a nanosecond, so this rises from each stream to the next.
            document[self.offset_field] = stream.began + offset
            yield f"{stream.attempt}-{stream.began}-{offset}", document
            offset += len(line)

    def _log_id(self, subject: Subject) -> str:
        if not subject.task_id:
            return f"{subject.dag_id}-{subject.run_id}-callback"
        values: dict[str, object] = dict(subject._asdict())
        names = {name for _, name, _, _ in Formatter().parse(self._template)}
        if wanted := _DATES.keys() & names:
            run = lookups.run(subject.dag_id, subject.run_id)
            for name in wanted:
                at = run and getattr(run, _DATES[name])
                values[name] = self._date(at) if at else subject.run_id
        return self._template.format_map(values)

    def _date(self, at: datetime) -> str:
        return f"{at:%Y_%m_%dT%H_%M_%S_%f}" if self.is_json else at.isoformat()


def key_of(subject: Subject) -> str:
    """One word that only this log has. Many may share a `log_id`, and its template may change."""
    return hashlib.sha256("\0".join(map(str, subject)).encode()).hexdigest()[:32]


def settled_length(data: bytes) -> int:
    """Up to a last line that may yet grow."""
    *_, last = b"", *_lines(data[data.rfind(b"\n") + 1 :])
    return len(data) - len(last)


def as_line(document: Mapping[str, Any]) -> bytes:
    """As the local log has it. Airflow's own documents are read too."""
    text = str(document.get("message", document.get("event", "")))
    level = document.get("levelname") or document.get("level")
    at = document.get("asctime") or document.get("timestamp") or document.get("@timestamp")
    # Of ours, a line that was only printed has no logger.
    logger = document.get("logger", None if ATTEMPT in document else "airflow.task")
    if at and level and logger:
        file, number = document.get("filename"), document.get("lineno")
        place = f"{file}:{number}" if file and number is not None else None
        text = head(at, str(level).upper(), logger, place) + text
    return text.encode(errors="replace") + (b"" if document.get("is_unfinished") else b"\n")


def _lines(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        limit = start + _LONGEST_LINE
        end = data.find(b"\n", start, limit) + 1 or _start_of_character(data, limit)
        yield data[start:end]
        start = end


def _start_of_character(data: bytes, near: int) -> int:
    starts = (at for at in range(near, near - 4, -1) if at >= len(data) or data[at] >> 6 != 0b10)
    return next(starts, near)


def _parts(text: str, written: str) -> dict[str, Any]:
    if (found := LINE.match(text)) and _is_moment(found["at"]):
        number = found["number"] and int(found["number"])
        values = found["at"], found["file"], number, found["level"], found["source"]
        text = text[found.end() :]
    else:
        values = written, None, None, "INFO", None
    return dict(zip(structured.OF_TASKS, (*values, text), strict=True))


def _is_moment(text: str) -> bool:
    """A task may print anything, and an index refuses a line whose date is none."""
    try:
        return bool(datetime.fromisoformat(text))
    except ValueError:
        return False

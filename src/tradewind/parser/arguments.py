"""Noticing an operator's argument that differs at every parse of the same file.

Arguments are not stored, so such a one costs nothing. But each try of its task may get another.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG

Checksums = dict[str, dict[str, bytes]]  # by DAG and templated field: one for each task, in order

PARSES = 3  # in a row

_CHECKSUM = struct.Struct("I")
_encoder = msgspec.msgpack.Encoder(enc_hook=lambda _: None)  # an object's repr may hold its address


def checksums_of(dags: Mapping[str, "DAG"]) -> Checksums:
    known: dict[int, int] = {}  # a thousand tasks may share one large value
    found: Checksums = {}
    for dag_id, dag in dags.items():
        columns: dict[str, bytearray] = {}
        for position, task in enumerate(tasks := dag.tasks):
            with suppress(Exception):  # the values are the user's, and this is only advice
                for name in vars(task).keys() & task.template_fields:
                    if id(value := vars(task)[name]) not in known:
                        known[id(value)] = zlib.crc32(_encoder.encode(value))
                    if name not in columns:
                        columns[name] = bytearray(_CHECKSUM.size * len(tasks))
                    _CHECKSUM.pack_into(columns[name], _CHECKSUM.size * position, known[id(value)])
        found[dag_id] = {name: bytes(column) for name, column in columns.items()}
    return found


class Drift:
    """Follows one file from parse to parse."""

    def __init__(self) -> None:
        self._last: Checksums = {}
        self._streaks: dict[tuple[str, str], int] = {}

    def forget(self) -> None:
        """As the file, or something that it reads, has been edited."""
        self._last = {}

    def follow(self, checksums: Checksums) -> Iterator[tuple[str, str, int]]:
        """Gives the DAG, the field and the first task's position, once for each streak."""
        last, streaks, self._last, self._streaks = self._last, self._streaks, checksums, {}
        for dag_id, columns in checksums.items():
            for name, column in columns.items():
                before = last.get(dag_id, {}).get(name, column)
                if before != column and len(before) == len(column):
                    streak = self._streaks[dag_id, name] = streaks.get((dag_id, name), 0) + 1
                    if streak == PARSES:
                        first = next(n for n, byte in enumerate(column) if byte != before[n])
                        yield dag_id, name, first // _CHECKSUM.size

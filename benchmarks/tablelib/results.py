"""The file of results: a JSON line for each run, of which the latest count."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import Any, NamedTuple

from .heats import repeats
from .rows import Figure, Heat, Row

Record = dict[str, Any]


class Reading(NamedTuple):
    ours: float | None
    theirs: float | None
    sqlite: float | None
    advantage: float | None  # how many times better ours is
    is_met: bool | None


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self._latest: dict[tuple[Heat, int], Record] = {}
        for line in lines:
            self._keep(json.loads(line))

    def add(self, heat: Heat, number: int, details: Record) -> None:
        record = {"heat": heat, "run": number, **details}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        self._keep(record)

    def has_passed(self, heat: Heat, number: int) -> bool:
        return (heat, number) in self._latest and self._latest[heat, number]["result"]["ok"]

    def of(self, heat: Heat | None) -> list[Record]:
        keys = [(heat, number) for number in range(repeats(heat))] if heat else []
        return [self._latest[key] for key in keys if key in self._latest]

    def has_failed(self, heat: Heat | None) -> bool:
        return not all(record["result"]["ok"] for record in self.of(heat))

    def read(self, row: Row) -> Reading:
        ours, theirs, sqlite = (
            self._median(heat, row.figure) for heat in (row.ours, row.theirs, row.sqlite)
        )
        advantage = None
        if ours and theirs:
            advantage = ours / theirs if row.figure.more_is_better else theirs / ours
        is_met = row.target.is_met(ours, advantage) if row.target and ours is not None else None
        return Reading(ours, theirs, sqlite, advantage, is_met)

    def _median(self, heat: Heat | None, figure: Figure) -> float | None:
        """There is none unless every run has been made and has passed."""
        records = self.of(heat)
        if not heat or len(records) < repeats(heat) or self.has_failed(heat):
            return None
        return statistics.median(figure.read(record["result"]) for record in records)

    def _keep(self, record: Record) -> None:
        self._latest[Heat(*record["heat"]), record["run"]] = record

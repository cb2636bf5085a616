"""Every DAG's spec, kept decoded between requests, and never out of date."""

import threading
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.model.access import ADMIN
from tradewind.model.schedule import Never
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.store import bulk, overviews, versions
from tradewind.store.database import Database
from tradewind.store.versions import Version
from tradewind.timetables import words

_UNREADABLE = "What is stored of this DAG cannot be read. Run: tradewind dags reserialize"

_decoder = msgspec.json.Decoder(DagSpec)


class Pinned(Protocol):
    bundle_version: str | None
    pinned_version: str | None


@dataclass(frozen=True)
class Entry:
    spec: DagSpec
    stamp: int
    versions: list[Version]  # oldest first

    @property
    def display_name(self) -> str:
        return self.spec.display_name or self.spec.dag_id

    @cached_property
    def tasks(self) -> dict[str, TaskSpec]:
        return {task.task_id: task for task in self.spec.tasks}

    @cached_property
    def owners(self) -> list[str]:
        owners = (name.strip() for task in self.spec.tasks for name in task.owner.split(","))
        return sorted(set(owners))

    @cached_property
    def schedule_in_words(self) -> str:
        schedule, awaits = self.spec.schedule, self.spec.awaits
        if not awaits:
            return words.in_words(schedule)
        by_clock = "" if isinstance(schedule, Never) else f"{words.in_words(schedule)}, and "
        return f"{by_clock}{'on' if by_clock else 'On'} updates of {awaits}"

    @cached_property
    def has_task_limits(self) -> bool:
        limits = ((t.max_active_tis_per_dag, t.max_active_tis_per_dagrun) for t in self.spec.tasks)
        return any(each != (None, None) for each in limits)

    def versions_of(
        self, run: Pinned, start: datetime | None, end: datetime | None
    ) -> list[Version]:
        """A run that is pinned to no commit takes up each new version, so times tell which."""
        for each in reversed(self.versions) if run.bundle_version else ():
            if each.version == run.pinned_version and each.provenance:
                at_its_commit = replace(each.provenance, commit=run.bundle_version)
                return [each._replace(provenance=at_its_commit)]
        return self.versions[self._position_at(start) : self._position_at(end) + 1]

    def _position_at(self, moment: datetime | None) -> int:
        if moment is None:
            return len(self.versions) - 1
        return max(bisect_right(self.versions, moment, key=lambda each: each.created_at) - 1, 0)


@dataclass(frozen=True)
class Edition:
    entries: Mapping[str, Entry]  # by id, with the DAGs that have been removed

    @cached_property
    def checksum(self) -> int:
        return sum(entry.stamp for entry in self.entries.values())

    @cached_property
    def guarded(self) -> list[str]:
        return [dag_id for dag_id, entry in self.entries.items() if entry.spec.grants]


class Catalogue:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._edition, self._lock = Edition({}), threading.Lock()

    def current(self) -> Edition:
        """Costs one small query, unless a DAG has changed. Never a replica's: it decides access."""
        with self.database.read() as connection:
            if overviews.sum_of_stamps(connection) == (edition := self._edition).checksum:
                return edition
        with self._lock, self.database.read() as connection:
            self._edition = edition = self._renewed(connection)
        return edition

    def _renewed(self, connection: Connection) -> Edition:
        stamps, old = overviews.stamps(connection), self._edition.entries
        entries = {name: old[name] for name in old if old[name].stamp == stamps.get(name)}
        for some in bulk.in_parts(list(stamps.keys() - entries.keys())):
            for dag_id, stamp, encoded in overviews.specs(connection, some):
                entries[dag_id] = Entry(_decoded(dag_id, encoded), stamp, [])
            for version in versions.of(connection, some):
                entry = entries[version.dag_id]
                in_force = version._replace(provenance=entry.spec.provenance)
                entry.versions.append(version if version.ended_at else in_force)
        return Edition(dict(sorted(entries.items())))


def _decoded(dag_id: str, encoded: bytes) -> DagSpec:
    try:
        return _decoder.decode(encoded)
    except (msgspec.DecodeError, ValueError):  # its access_control is lost with the rest
        return DagSpec(dag_id=dag_id, grants={ADMIN: ()}, warnings=(_UNREADABLE,))

"""What every measure does: bring an engine up, trigger runs, and gather and check the journal."""

from __future__ import annotations

import math
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .engines import Engine
from .entrant import Entrant
from .journal import Entry, Journal, faults
from .meter import Meter, Result
from .processes import RaceError
from .workloads import Dag, Graph, warmup

POLL_S = 0.1
SETTLE_S = 2  # lets the engine close a run, and lets a duplicate show itself
STARTUP_TIMEOUT_S = 900


class Options(NamedTuple):
    slots: int
    timeout_s: float
    cut_off_s: float | None
    scrape_s: float | None


class Track:
    def __init__(
        self, entrant: Entrant, journal: Journal, db_pid: int | None, options: Options
    ) -> None:
        self.entrant, self.journal, self.options = entrant, journal, options
        self.startup: Result = {}
        self.triggered_at = math.inf  # when the last trigger ended
        self._db_pid = db_pid
        self._untriggered: list[str] = []
        self._trigger: subprocess.Popen[bytes] | None = None
        self._next_scrape = 0.0

    @property
    def engine(self) -> Engine:
        """For the measures that need DAG files."""
        if not isinstance(self.entrant, Engine):
            raise RaceError(f"{self.entrant.name} does not run DAG files")
        return self.entrant

    def start(self, dags: Sequence[Dag] = ()) -> None:
        """From an empty home until the warm-up has run and `dags` are stored."""
        warm = warmup(self.options.slots)
        # Airflow parses the newest file first, so the warm-up is written last.
        self.entrant.prepare([*dags, warm], self.journal.path)
        began = time.time()
        self.entrant.start()
        starts: list[float] = []

        def warmed_up() -> bool:
            starts.extend(e.start for e in self.journal.read_new() if e.key[0] == warm.dag_id)
            return len(starts) >= len(warm.tasks)

        def parsed() -> bool:
            return not dags or self.entrant.active_dags() >= {dag.dag_id for dag in dags}

        if not self.wait(warmed_up, began + STARTUP_TIMEOUT_S):
            raise RaceError("the warm-up run did not finish")
        if not self.wait(parsed, began + STARTUP_TIMEOUT_S, poll_s=1):
            raise RaceError("the DAGs were not parsed")
        time.sleep(SETTLE_S)
        self.startup = {"startup_s": min(starts) - began}

    def meter(self) -> Meter:
        return Meter(self._db_pid)

    def deadline(self) -> float:
        return time.time() + self.options.timeout_s

    def rest(self, seconds: float) -> Result:
        """What the engine uses while it is left alone."""
        meter = self.meter()
        self.wait(lambda: False, time.time() + seconds, each_poll=meter.sample)
        return meter.report()

    def collect(
        self,
        graph: Graph,
        deadline: float,
        *,
        trigger: Sequence[Dag] = (),
        read: Callable[[], list[Entry]] | None = None,
        enough: Callable[[list[Entry]], bool] = lambda entries: False,
    ) -> tuple[list[Entry], Result]:
        """Gather and check entries until `graph` is covered, they are `enough` or time is up."""
        read = read or self.journal.read_new
        self._untriggered = [dag.dag_id for dag in trigger]
        entries: list[Entry] = []
        waiting = set(graph)
        meter = self.meter()

        def done() -> bool:
            new = [entry for entry in read() if entry.end <= deadline]
            entries.extend(new)
            waiting.difference_update(entry.key for entry in new)
            return not waiting or enough(entries)

        def each_poll() -> None:
            self._keep_triggering()
            meter.sample(self._trigger.pid if self._trigger else None)
            self._scrape_if_due()

        timed_out = not self.wait(done, deadline, each_poll)
        usage = meter.report(len(entries), self._trigger.pid if self._trigger else None)
        self.triggered_at = min(self.triggered_at, time.time())
        if not waiting:
            time.sleep(SETTLE_S)
            entries.extend(read())
        found = faults(entries, graph)
        cut_off = bool(waiting) and not timed_out
        wrong = [name for name, count in found.items() if count]
        result: Result = {"ok": wrong == ["missing"] * cut_off}
        result |= {"timed_out": timed_out, "cut_off": cut_off}
        result |= {"tasks": len(graph), "ran": len(entries), **found}
        return entries, result | {"distinct_pids": len({entry.pid for entry in entries})} | usage

    def wait(
        self,
        done: Callable[[], bool],
        deadline: float,
        each_poll: Callable[[], None] = lambda: None,
        poll_s: float = POLL_S,
    ) -> bool:
        while time.time() < deadline:
            if done():
                return True
            self.entrant.check_alive()
            each_poll()
            time.sleep(poll_s)
        return done()

    def _scrape_if_due(self) -> None:
        if self.options.scrape_s and time.monotonic() >= self._next_scrape:
            self.engine.scrape()
            self._next_scrape = time.monotonic() + self.options.scrape_s

    def _keep_triggering(self) -> None:
        """One at a time, until all are done."""
        if self._trigger and self._trigger.poll() is None:
            return
        if self._trigger and self._trigger.returncode:
            raise RaceError(f"`dags trigger` exited with status {self._trigger.returncode}")
        if self._untriggered:
            self._trigger = self.entrant.trigger(self._untriggered.pop(0))
        else:
            self._trigger = None
            self.triggered_at = min(self.triggered_at, time.time())

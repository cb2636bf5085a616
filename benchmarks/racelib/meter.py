"""The CPU and memory of an engine and its database."""

from __future__ import annotations

import os
import time

from .processes import Process, cpu_seconds, descendants, machine_cpu_seconds, pss_mb

Result = dict[str, object]


class Meter:
    """CPU and memory of the engine, and of the throwaway database, from creation onwards."""

    def __init__(self, db_pid: int | None) -> None:
        self._db_pid = db_pid
        self._peak_pss = [0.0, 0.0]
        self._next_sample = 0.0
        self._cpu_before = [cpu_seconds(tree) for tree in self._trees(None)]
        self._machine_before = machine_cpu_seconds()

    def sample(self, cli_pid: int | None = None) -> None:
        began = time.monotonic()
        if began >= self._next_sample:
            now = [pss_mb(tree) for tree in self._trees(cli_pid)]
            self._peak_pss = list(map(max, self._peak_pss, now))
            # Reading PSS walks page tables, so hold it to 2% of one core.
            self._next_sample = began + max(0.25, 50 * (time.monotonic() - began))

    def report(self, tasks: int = 0, cli_pid: int | None = None) -> Result:
        trees = self._trees(cli_pid)
        result: Result = {
            "machine_cpu_s": machine_cpu_seconds() - self._machine_before,
            "processes": sum(not process.zombie for process in trees[0]),
        }
        for i, prefix in enumerate(["", "db_"] if self._db_pid else [""]):
            cpu_s = cpu_seconds(trees[i]) - self._cpu_before[i]
            result[f"{prefix}cpu_s"] = cpu_s
            if tasks:
                result[f"{prefix}cpu_s_per_task"] = cpu_s / tasks
            result[f"{prefix}peak_pss_mb"] = round(max(self._peak_pss[i], pss_mb(trees[i])), 1)
        return result

    def _trees(self, cli_pid: int | None) -> tuple[list[Process], list[Process]]:
        engine = descendants(os.getpid(), [pid for pid in (self._db_pid, cli_pid) if pid])
        return engine, descendants(self._db_pid, inclusive=True) if self._db_pid else []

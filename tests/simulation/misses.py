"""A deadline is missed once, and only if it was missed. Worked out from the rows alone."""

from collections import defaultdict
from datetime import timedelta

from simulation.dags import PERIOD

from tradewind.core.changes import Changes
from tradewind.core.questions import DagLoaded
from tradewind.model.schedule import Never
from tradewind.model.spec import Reference
from tradewind.model.states import CallbackKind
from tradewind.timetables import run_id_for

FOR_MISSES = CallbackKind.SLA_MISS, CallbackKind.DEADLINE


class Misses:
    def __init__(self, store, tally):
        self._store, self._tally = store, tally
        self._told = set()
        self._versions = defaultdict(list)  # by DAG id
        self._first_batch = {}  # by DAG id: when a scheduler began to follow its schedule
        self._repaired = set()  # runs

    def check_commit(self, transaction, turn):
        written = [entry for entry in transaction.log if isinstance(entry, Changes)]
        for spec in (entry.spec for entry in transaction.log if isinstance(entry, DagLoaded)):
            if spec not in self._versions[spec.dag_id]:
                self._versions[spec.dag_id].append(spec)
        for dag_id, (spec, *_) in self._versions.items():
            cursor = self._store.dags[dag_id].sla_cursor
            if turn and (spec.schedule == Never() or (cursor and cursor.since)):
                self._first_batch.setdefault(dag_id, turn.now)
        # The rows that a miss was judged by may have been changed later in its transaction.
        touched = set()
        for changes in written:
            if changes.replies or changes.backfill_dates:
                touched |= changes.runs.keys()
        self._repaired |= touched
        for changes in written:
            self._check_telling(changes)
            for row in changes.slas:
                run = self._run_named(row.dag_id, row.run_id)
                is_settled = len(self._versions[row.dag_id]) == 1 and not (
                    run and run.id in touched
                )
                if run and is_settled and not row.is_warning and "be read" not in row.cause:
                    task_id = None if " " in row.subject else row.subject
                    assert not self._was_met(run, task_id, row.deadline), f"{row} was met"

    def check_ending(self, ever_paused, damaged):
        for dag_id, (spec, *later) in self._versions.items():
            if later or dag_id in damaged or dag_id not in self._first_batch:
                continue
            since = self._first_batch[dag_id]
            for run in self._store.runs.values():
                is_plain = run.dag_id == dag_id and run.id not in self._repaired | damaged
                is_watched = run.run_type != "scheduled" or dag_id not in ever_paused
                if is_plain and is_watched and not run.backfill:
                    self._check_run(spec, run, since)
            if dag_id not in ever_paused and spec.schedule != Never() and spec.restriction.catchup:
                self._check_absent(spec, since)

    def _check_telling(self, changes):
        callbacks = {a.id: a for a in changes.attempts if a.callback in FOR_MISSES}
        assert callbacks.keys() == {row.attempt for row in changes.slas} - {None}
        alerts = [(a.dag_id, a.run_id, a.kind) for a in changes.alerts if a.deadline]
        for row in changes.slas:
            key = row.dag_id, row.run_id, row.subject, row.is_warning
            assert key not in self._told, f"{row} is told twice"
            self._told.add(key)
            assert (row.at < row.deadline) <= row.is_warning, f"{row} is early"
            kind = "sla_at_risk" if row.is_warning else "sla_missed"
            assert (row.dag_id, row.run_id, kind) in alerts, f"{row} has no alert"
            self._tally[kind] += 1

    def _check_run(self, spec, run, since):
        is_scheduled = run.run_type == "scheduled"
        origin = run.data_interval_end if is_scheduled else max(run.run_after, run.queued_at)
        due = [(t.task_id, t.task_id, origin, t.sla) for t in spec.tasks if t.sla is not None]
        due += [
            (alert.subject, None, run.queued_at, alert.interval)
            for alert in spec.deadlines
            if alert.reference is Reference.QUEUED_AT
        ]
        for subject, task_id, start, seconds in due:
            deadline = start + timedelta(seconds=seconds)
            if deadline > since and not self._was_met(run, task_id, deadline):
                self._tally["misses foreseen"] += 1
                key = run.dag_id, run.run_id, subject, False
                assert key in self._told, f"the miss of {subject} in {run} is not told"

    def _check_absent(self, spec, since):
        dates = {r.logical_date for r in self._store.runs.values() if r.dag_id == spec.dag_id}
        date = spec.restriction.earliest
        while date <= spec.restriction.latest:
            if date not in dates and date + PERIOD >= since:
                run_id = run_id_for("scheduled", date if spec.rules == 2 else date + PERIOD)
                for task in (task for task in spec.tasks if task.sla is not None):
                    self._tally["misses of absent runs"] += 1
                    key = spec.dag_id, run_id, task.task_id, False
                    assert key in self._told, f"{key} was never made, and nobody is told"
            date += PERIOD

    def _was_met(self, run, task_id, deadline):
        rows = [t for t in self._store.tasks[run.id].values() if task_id in (None, t.task_id)]
        in_time = all(t.end_date and t.end_date <= deadline for t in rows)
        if task_id is None:
            return in_time and run.state == "success"
        good = "success", "skipped", "removed"
        return in_time and all(t.state in good and not t.cut_short for t in rows)

    def _run_named(self, *name):
        return next((r for r in self._store.runs.values() if (r.dag_id, r.run_id) == name), None)

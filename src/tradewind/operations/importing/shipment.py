"""Some runs of one DAG, with all that belongs to them, on their way into one transaction."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection

from tradewind.config import settings
from tradewind.core.graph import Node
from tradewind.logs import former
from tradewind.model.records import UNMAPPED, AttemptRecord, RunRecord, TaskKey, TaskRecord
from tradewind.model.spec import DEFAULT_POOL, MAX_ID_LENGTH
from tradewind.model.states import TaskState
from tradewind.model.text import storable
from tradewind.operations.importing import records, values
from tradewind.operations.importing.job import Job
from tradewind.protocol.requests import RETURN_KEY
from tradewind.sdk.values import Unserializable, encode
from tradewind.store import imports, notes
from tradewind.store.airflow.history import Run, Try, Whole

_LAYOUT_BEFORE_2_3 = "{dag_id}/{task_id}/{execution_date}/{try_number}.log"
_XCOM_BYTES_AT_ONCE = 2**23

_XComs = dict[tuple[TaskKey, str], tuple[bytes, float]]


class Shipment:
    def __init__(
        self, job: Job, dag_id: str, nodes: Mapping[str, Node], ids: Iterator[int]
    ) -> None:
        self._job, self._report, self._dag_id = job, job.report, dag_id
        self._nodes, self._ids = nodes, ids
        self._runs: list[tuple[Run, RunRecord, str]] = []
        self._tasks: dict[TaskKey, TaskRecord] = {}
        self._attempts: list[tuple[AttemptRecord, bytes]] = []
        self._notes: dict[TaskKey, str] = {}
        self._former_tasks: dict[str, dict[str, Any]] = {}

    def add(self, whole: Whole, run: RunRecord, digest: str) -> None:
        self._runs.append((whole.run, run, digest))
        self._complete(run, whole.run)
        if not run.end_date:  # some may have been stuck there for years
            what = "Unfinished runs, which go on here. Mark any that should not as failed."
            self._report.warn(what, run.dag_id, run.run_id)
        if run.reason == records.TIMED_OUT:
            what = (
                "Unfinished runs that are past their dagrun_timeout, and have failed with no "
                "callback or alert. See that what they began has stopped."
            )
            self._report.warn(what, run.dag_id, run.run_id)
        tries = {(t.task_id, t.map_index, t.try_number or 0): t for t in whole.earlier_tries}
        for instance in whole.instances:
            task = self._add_task(run, instance)
            if task.start_date:
                tries[task.task_id, task.map_index, task.try_number] = instance
        for (_, _, number), tried in sorted(tries.items()):
            if number:
                self._attempts.append(records.attempt_of(run, tried, number, next(self._ids)))
        for task_id, index, length in whole.map_lengths:
            if source := self._tasks.get((run.id, task_id, index)):
                source.map_length = length
        for task_id, index, text in whole.notes:
            self._notes[run.id, task_id, index] = storable(text, notes.LONGEST)
        self._report.imported.update({"runs": 1, "task instances": len(whole.instances)})

    def deliver(self, snapshot: Connection, target: Connection | None) -> None:
        """With no target, the XComs are only read. They go first, as tasks learn from them."""
        for some in self._xcoms(snapshot):
            self._report.imported["XComs"] += len(some)
            if target:
                imports.add_xcoms(target, some)
        if target:
            runs = [(record, digest) for _, record, digest in self._runs]
            imports.add_runs(target, runs, list(self._tasks.values()), time.time())
            imports.add_attempts(target, self._attempts)
            imports.add_notes(target, self._notes)
            imports.add_former_tasks(target, self._dag_id, list(self._former_tasks.values()))

    def _complete(self, run: RunRecord, theirs: Run) -> None:
        if conf := values.conf(theirs.conf):
            run.conf = conf
        else:
            why = "Confs of runs that hold more than plain data, or over 16 MB."
            self._report.leave_out(why, run.dag_id, run.run_id)
        stored = self._job.log_templates.get(theirs.log_template_id or 0)
        template = stored or self._job.request.log_template or _LAYOUT_BEFORE_2_3
        try:
            run.log_template = template if former.is_needed(template, run) else None
        except former.BadTemplate as error:
            self._report.warn(
                f"Runs whose logs will not be found: {error}.", run.dag_id, run.run_id
            )

    def _add_task(self, run: RunRecord, instance: Try) -> TaskRecord:
        node, early = self._nodes.get(instance.task_id), self._job.history.counts_tries_early
        spec = node.spec if node else None
        task = records.task_record(run, instance, spec, counts_tries_early=early)
        self._tasks[task.key] = task
        if not node:
            self._former_tasks[task.task_id] = _as_last_seen(instance)
        if task.error and not run.end_date:
            end = "will be retried" if task.state is TaskState.UP_FOR_RETRY else "have failed"
            what = f"Tasks that were under way, and {end}. See that what they began has stopped."
            self._report.warn(what, run.dag_id, run.run_id, task.task_id)
        return task

    def _xcoms(self, snapshot: Connection) -> Iterator[_XComs]:
        runs = {theirs.id: record for theirs, record, _ in self._runs}
        rows = self._job.history.xcoms(snapshot, self._dag_id, [each[0] for each in self._runs])
        held: _XComs = {}
        seen, size, largest = set(), 0, settings.MAX_XCOM_BYTES.get()
        for row in rows:
            run, name = runs[row.run], storable(row.key or "")
            key = (run.id, row.task_id, row.map_index), name
            try:
                data = encode(value := values.xcom(row.value))
                if len(data) > largest or len(name) > MAX_ID_LENGTH or key in seen:
                    raise values.Unreadable
            except (values.Unreadable, Unserializable) as error:
                self._report.leave_out(_why_not(error), run.dag_id, run.run_id, row.task_id, name)
                if not run.end_date:
                    what = "XComs that an unfinished run now lacks. Clear the tasks that push them."
                    self._report.warn(what, run.dag_id, run.run_id, row.task_id, name)
                continue
            seen.add(key)
            self._learn(key[0], name, value)
            held[key], size = (data, (row.at or run.run_after).timestamp()), size + len(data)
            if size > _XCOM_BYTES_AT_ONCE:
                yield held
                held, size = {}, 0
        yield held

    def _learn(self, owner: TaskKey, key: str, value: Any) -> None:
        """What Airflow keeps among XComs, and our scheduler needs if the run goes on."""
        if not (task := self._tasks.get(owner)) or not (node := self._nodes.get(task.task_id)):
            return
        match key, value:
            case "skipmixin_key", {"followed": list(chosen)}:
                task.skips = tuple(each for each in node.downstream() if each not in chosen)
            case "skipmixin_key", {"skipped": list(skipped)}:
                task.skips = tuple(each for each in self._nodes if each in skipped)
            case _ if key == RETURN_KEY and node.mapped_over_by and task.map_index != UNMAPPED:
                task.map_length = 1


def _why_not(error: Exception) -> str:
    if isinstance(error, values.Pickled):
        return "XComs that are pickled. Unpickling would run whatever is in them."
    return f"XComs that are not JSON, come twice, or exceed {settings.MAX_XCOM_BYTES}."


def _as_last_seen(instance: Try) -> dict[str, Any]:
    names = {"task_id": instance.task_id, "display_name": instance.task_id}
    places = {"pool": instance.pool or DEFAULT_POOL, "queue": instance.queue or ""}
    texts = names | places | {"operator": instance.operator or ""}
    numbers = {"pool_slots": 1, "priority": 1, "retries": 0}
    return {**{key: storable(text) for key, text in texts.items()}, **numbers}

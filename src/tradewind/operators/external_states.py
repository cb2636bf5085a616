"""The states of another DAG's runs and tasks, and the triggers that wait for them."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from tradewind.operators.deferrable import DataTrigger
from tradewind.protocol.requests import FindStates, GetDag, StateRow
from tradewind.protocol.runtime import ask
from tradewind.sdk.timezone import plain_utc
from tradewind.sdk.triggers import TriggerEvent

Status = Literal["success", "failed", "skipped"]
States = Collection[str | None]

_QUESTIONS_AT_ONCE = 500


class Question(NamedTuple):
    dag_id: str
    runs: frozenset[datetime | str]  # by logical date or by id
    task_ids: frozenset[str] = frozenset()
    group_id: str | None = None
    asker: int = 0


class Finding(NamedTuple):
    rows: list[StateRow]
    is_whole: bool  # every run exists, and has every task

    def status(self, allowed: States, failed: States = (), skipped: States = ()) -> Status | None:
        if any(row.state in failed for row in self.rows):
            return "failed"
        if any(row.state in skipped for row in self.rows):
            return "skipped"
        is_done = self.is_whole and all(row.state in allowed for row in self.rows)
        return "success" if is_done else None


def find(questions: Sequence[Question]) -> list[Finding]:
    """The questions are all of one DAG."""
    dag = ask(GetDag(dag_id=questions[0].dag_id)) if any(q.group_id for q in questions) else None
    members: dict[str, set[str]] = {}
    for task in dag.spec.tasks if dag else ():
        for group in task.groups:
            members.setdefault(group, set()).add(task.task_id)
    # No task has an empty id, so a group that does not exist yet is waited for.
    questions = [
        q._replace(task_ids=frozenset(members.get(q.group_id, [""]))) if q.group_id else q
        for q in questions
    ]
    starts = range(0, len(questions), _QUESTIONS_AT_ONCE)
    return [each for at in starts for each in _find(questions[at : at + _QUESTIONS_AT_ONCE])]


def _find(questions: Sequence[Question]) -> list[Finding]:
    rows: dict[tuple[datetime | str | None, str | None], list[StateRow]] = {}
    for of_tasks in {bool(question.task_ids) for question in questions}:
        for row in _rows_for([q for q in questions if bool(q.task_ids) == of_tasks]):
            for run in (row.run_id, row.logical_date):
                rows.setdefault((run, row.task_id), []).append(row)
    findings = []
    for question in questions:
        tasks: Iterable[str | None] = question.task_ids or [None]
        found = [rows.get((run, task), []) for run in question.runs for task in tasks]
        findings.append(Finding([row for some in found for row in some], all(found)))
    return findings


def _rows_for(questions: Sequence[Question]) -> list[StateRow]:
    runs = {run for question in questions for run in question.runs}
    return ask(
        FindStates(
            dag_id=questions[0].dag_id,
            run_ids=tuple(run for run in runs if isinstance(run, str)),
            logical_dates=tuple(run for run in runs if isinstance(run, datetime)),
            task_ids=tuple({name for question in questions for name in question.task_ids}),
            asker=questions[0].asker,
        )
    )


def named_runs(runs: Iterable[datetime | str]) -> frozenset[datetime | str]:
    return frozenset(run if isinstance(run, str) else plain_utc(run) for run in runs)


class _StatesTrigger(DataTrigger):
    def _question(self) -> Question:
        raise NotImplementedError

    def _status_of(self, finding: Finding) -> Status | None:
        raise NotImplementedError

    async def _await_finding(self, interval: float) -> Finding:
        question = self._question()
        group = question.dag_id
        return await self._first_answer(_settled, (self, question), interval, group)


def _settled(asked: Sequence[tuple[_StatesTrigger, Question]]) -> list[Finding | None]:
    findings = zip(asked, find([question for _, question in asked]), strict=True)
    return [found if trigger._status_of(found) else None for (trigger, _), found in findings]


@dataclass
class WorkflowTrigger(_StatesTrigger):
    """Fires with `{"status": ...}` once some runs, tasks or a group have reached a named state."""

    external_dag_id: str
    run_ids: Sequence[str] | None = None
    execution_dates: Sequence[datetime] | None = None  # the older spelling of `logical_dates`
    logical_dates: Sequence[datetime | str] | None = None
    external_task_ids: Collection[str] | None = None
    external_task_group_id: str | None = None
    failed_states: States | None = None
    skipped_states: States | None = None
    allowed_states: States | None = None
    poke_interval: float = 2.0
    soft_fail: bool = False  # for the operator that reads the event
    asker: int = 0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        finding = await self._await_finding(self.poke_interval)
        yield TriggerEvent({"status": self._status_of(finding)})

    def _question(self) -> Question:
        runs = named_runs(self.run_ids or self.logical_dates or self.execution_dates or ())
        tasks = frozenset(self.external_task_ids or ())
        return Question(self.external_dag_id, runs, tasks, self.external_task_group_id, self.asker)

    def _status_of(self, finding: Finding) -> Status | None:
        allowed = self.allowed_states or ["success"]
        return finding.status(allowed, self.failed_states or (), self.skipped_states or ())


@dataclass
class DagStateTrigger(_StatesTrigger):
    """Fires once all of some runs are in one of `states`: with its own path and arguments."""

    dag_id: str
    states: States
    run_ids: Sequence[str] | None = None
    execution_dates: Sequence[datetime] | None = None
    poll_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        finding = await self._await_finding(self.poll_interval)
        path, arguments = self.serialize()
        yield TriggerEvent((path, arguments | {row.run_id: row.state for row in finding.rows}))

    def _question(self) -> Question:
        return Question(self.dag_id, named_runs(self.run_ids or self.execution_dates or ()))

    def _status_of(self, finding: Finding) -> Status | None:
        return finding.status(self.states)

"""A trace for each run and, if that is asked for, for each batch. A span is sent when it ends."""

from datetime import datetime
from itertools import accumulate, pairwise
from random import getrandbits

from tradewind.config import settings
from tradewind.model.effort import Phase
from tradewind.model.milestones import AttemptClosed, RunEnded
from tradewind.model.records import RunRecord
from tradewind.model.states import RunState
from tradewind.scheduler.observers.observation import Observation, Passage
from tradewind.scheduler.term import Batch
from tradewind.telemetry.spans import Attributes, PastSpans
from tradewind.telemetry.trace_ids import SpanId, sampled_ratio


class Traces:
    def __init__(self) -> None:
        self._spans = PastSpans()
        self._ratio, self._of_batches = sampled_ratio(), settings.TRACES_OF_BATCHES.get()

    def __call__(self, seen: Observation) -> None:
        for closed, passage in seen.closed:
            self._of_attempt(closed, passage)
        for milestone in seen.milestones:
            if isinstance(milestone, RunEnded):
                self._of_run(milestone.run)
        if self._of_batches and (seen.batch.messages or seen.milestones):
            self._of_batch(seen.batch)

    def close(self) -> None:
        self._spans.close()

    def _of_run(self, run: RunRecord) -> None:
        if not (its_id := SpanId.of_run(run)).is_among(self._ratio):
            return
        assert run.end_date
        attributes = {
            **_names_of(run),
            "airflow.dag_run.run_type": run.run_type.value,
            "airflow.dag_run.state": run.state.value,
        }
        if run.logical_date:
            attributes["airflow.dag_run.logical_date"] = run.logical_date.isoformat()
        began, ended = _in_order(run.queued_at or run.end_date, run.end_date)
        failure = run.reason or run.state.value if run.state is RunState.FAILED else None
        self._spans.send(f"dag_run.{run.dag_id}", its_id, None, (began, ended), attributes, failure)

    def _of_attempt(self, closed: AttemptClosed, passage: Passage) -> None:
        if not (of_run := SpanId.of_run(closed.of.run)).is_among(self._ratio):
            return
        of, its_id = closed.of, of_run.of_attempt(closed.attempt)
        attributes = {
            **_names_of(of.run),
            "airflow.task_id": of.task_id,
            "airflow.task_instance.map_index": of.map_index,
            "airflow.task_instance.try_number": of.number,
            "airflow.task_instance.state": str(closed.state or "none"),
            "tradewind.outcome": closed.ending,
            "tradewind.operator": of.operator,
            "tradewind.pool": of.pool,
            "tradewind.executor": passage.executor.value,
            "tradewind.queue": passage.queue,
        }
        beginnings = {
            Phase.WAITING: closed.ready_at,
            Phase.QUEUED: passage.queued_at,
            Phase.RUNNING: passage.started_at,
        }
        phases = {phase: at for phase, at in beginnings.items() if at}
        moments = _in_order(*phases.values(), closed.at)
        name = f"{'deferred' if closed.is_trigger else 'task_run'}.{of.task_id}"
        # Not the error's text, which may quote data that a collector's readers must not see.
        failure = closed.ending if closed.has_failed else None
        self._spans.send(name, its_id, of_run, (moments[0], moments[-1]), attributes, failure)
        if not closed.is_trigger:
            for phase, times in zip(phases, pairwise(moments), strict=True):
                self._spans.send(phase.value, its_id.of_phase(phase), its_id, times)

    def _of_batch(self, batch: Batch) -> None:
        """The steps interleave, so each is shown with its sum, and they are laid end to end."""
        if not (its_id := SpanId(getrandbits(128), getrandbits(64))).is_among(self._ratio):
            return
        steps = batch.stopwatch.seconds
        moments = [*accumulate(steps.values(), initial=batch.stopwatch.began_at)]
        attributes = {"tradewind.messages": batch.messages}
        self._spans.send("scheduler.batch", its_id, None, (moments[0], moments[-1]), attributes)
        for step, times in zip(steps, pairwise(moments), strict=True):
            self._spans.send(step.value, SpanId(its_id.trace, getrandbits(64)), its_id, times)


def _names_of(run: RunRecord) -> Attributes:
    return {"airflow.dag_id": run.dag_id, "airflow.dag_run.run_id": run.run_id}


def _in_order(*moments: datetime) -> list[float]:
    """None before the last, though they may be from the clocks of two machines."""
    return [*accumulate((moment.timestamp() for moment in moments), max)]

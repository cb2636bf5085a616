"""The leader's share of `/metrics`."""

import math
from collections.abc import Iterator

from tradewind.core.census import Census
from tradewind.model.health import Stage
from tradewind.model.milestones import (
    ENDINGS,
    Milestone,
    RunBegan,
    RunEnded,
    TaskFinished,
    TryScheduled,
)
from tradewind.model.records import RunRecord
from tradewind.model.states import RunState, TaskState
from tradewind.scheduler.observers.observation import Observation, seconds
from tradewind.scheduler.term import Batch
from tradewind.telemetry import metrics
from tradewind.telemetry.recording import Level, count, expect, observe, set_gauges
from tradewind.telemetry.stopwatch import Step


def record(seen: Observation) -> None:
    _record_batch(seen.batch)
    for milestone in seen.milestones:
        _record_milestone(milestone)
    for began, passage in seen.begun:
        observe(metrics.TASK_QUEUED, seconds(passage.queued_at, began.at), passage.executor)
        if began.ready_at:
            observe(metrics.TASK_DELAY, seconds(began.ready_at, began.at), began.of.pool)
    for closed, passage in seen.closed:
        count(metrics.ATTEMPTS_ENDED, closed.ending)
        if passage.started_at and closed.has_run:
            took = seconds(passage.started_at, closed.at)
            observe(metrics.TASK_DURATION, took, closed.of.run.dag_id)
    for miss in seen.misses:
        count(metrics.SLA_MISSES, miss.dag_id)
    if seen.census:
        set_gauges(_levels(seen.census))


def _record_batch(batch: Batch) -> None:
    if batch.has_loaded:
        expect(metrics.RUN_DELAY)
        for stage in Stage:
            expect(metrics.CANARY_FAILURES, stage)
        for ending in ENDINGS:
            expect(metrics.ATTEMPTS_ENDED, ending)
    observe(metrics.BATCH_DURATION, batch.stopwatch.total)
    observe(metrics.COMMIT_DURATION, batch.stopwatch.seconds[Step.COMMIT])
    for step, took in batch.stopwatch.seconds.items():
        count(metrics.BATCH_STEPS, step, by=took)
    for flight in batch.flights:
        if flight.stopped_at:
            count(metrics.CANARY_FAILURES, flight.stopped_at)
        else:
            observe(metrics.CANARY_DURATION, flight.seconds, *flight.route)
    for changes in batch.changes:
        for dag_id, _ in changes.watches:
            expect(metrics.SLA_MISSES, dag_id)


def _record_milestone(milestone: Milestone) -> None:
    match milestone:
        case TryScheduled(of):
            count(metrics.TASKS_SCHEDULED, of.run.dag_id)
        case TaskFinished(of, state):
            count(metrics.TASKS_FINISHED, of.run.dag_id, state)
        case RunBegan(run):
            _expect_ends(run)
            if milestone.is_on_schedule and run.start_date:
                observe(metrics.RUN_DELAY, seconds(run.run_after, run.start_date))
        case RunEnded(run):
            count(metrics.RUNS_FINISHED, run.dag_id, run.state)
            if run.start_date and run.end_date:
                observe(metrics.RUN_DURATION, seconds(run.start_date, run.end_date), run.dag_id)


def _expect_ends(run: RunRecord) -> None:
    for metric in (metrics.RUNS_FINISHED, metrics.TASKS_FINISHED):
        for state in (RunState.SUCCESS, RunState.FAILED):
            expect(metric, run.dag_id, state)
    expect(metrics.RUN_DURATION, run.dag_id)
    expect(metrics.TASK_DURATION, run.dag_id)


def _levels(census: Census) -> Iterator[Level]:
    yield metrics.DAGS, census.dags
    for task_state in metrics.ACTIVE_STATES:
        yield metrics.TASKS, census.tasks[task_state], task_state
    for run_state in (RunState.QUEUED, RunState.RUNNING):
        yield metrics.RUNS, census.runs[run_state], run_state
    if math.isfinite(census.parallelism.capacity):
        yield metrics.PARALLELISM, census.parallelism.capacity
    for usages, size, used, waiting in (
        (census.pools, metrics.POOL_SLOTS, metrics.POOL_SLOTS_USED, metrics.POOL_WAITING),
        (census.queues, metrics.QUEUE_SLOTS, metrics.QUEUE_SLOTS_USED, metrics.QUEUE_WAITING),
    ):
        for name, usage in usages.items():
            if math.isfinite(usage.capacity):
                yield size, usage.capacity, name
            yield used, usage.used, name
            yield waiting, usage.tasks[TaskState.SCHEDULED], name

"""The leader's share of StatsD, under the names that Airflow sends."""

import math

from tradewind.core.census import Census
from tradewind.model.milestones import AttemptBegan, AttemptClosed, RunBegan, RunEnded
from tradewind.model.states import Outcome, RunState, TaskState
from tradewind.scheduler.observers.observation import Observation, Passage, seconds
from tradewind.telemetry.metrics import ACTIVE_STATES
from tradewind.telemetry.statsd import StatsD

_STATES = {
    Outcome.SUCCESS: TaskState.SUCCESS,
    Outcome.SKIPPED: TaskState.SKIPPED,
    Outcome.FAILED: TaskState.FAILED,
    Outcome.FAILED_FOR_GOOD: TaskState.FAILED,
    Outcome.RESCHEDULED: TaskState.UP_FOR_RESCHEDULE,
    Outcome.DEFERRED: TaskState.DEFERRED,
}
_TALLIES = {TaskState.SUCCESS: "successes", TaskState.FAILED: "failures"}


class AirflowNames:
    def __init__(self, statsd: StatsD) -> None:
        self._statsd = statsd
        self._untouched: set[int] = set()  # the scheduled runs of which no task has started

    def __call__(self, seen: Observation) -> None:
        statsd = self._statsd
        if seen.batch.has_loaded:
            self._untouched.clear()
        for milestone in seen.milestones:
            if isinstance(milestone, RunBegan | RunEnded):
                self._of_run(milestone)
            elif isinstance(milestone, AttemptBegan) and milestone.of.run.id in self._untouched:
                self._untouched.remove((run := milestone.of.run).id)
                delay = seconds(run.run_after, milestone.at)
                statsd.time(f"dagrun.{run.dag_id}.first_task_scheduling_delay", delay)
                statsd.time("dagrun.first_task_scheduling_delay", delay)
        for began, passage in seen.begun:
            self._of_start(began, passage)
        for closed, passage in seen.closed:
            self._of_end(closed, passage)
        for _ in seen.misses:
            statsd.count("sla_missed")
        statsd.time("scheduler.scheduler_loop_duration", seen.batch.stopwatch.total)
        if seen.census:
            statsd.count("scheduler_heartbeat")
            self._of_census(seen.census)

    def _of_run(self, milestone: RunBegan | RunEnded) -> None:
        run = milestone.run
        self._untouched.discard(run.id)
        if isinstance(milestone, RunEnded) and run.start_date and run.end_date:
            name, took = f"dagrun.duration.{run.state}", seconds(run.start_date, run.end_date)
        elif isinstance(milestone, RunBegan) and milestone.is_on_schedule and run.start_date:
            self._untouched.add(run.id)
            name, took = "dagrun.schedule_delay", seconds(run.run_after, run.start_date)
        else:
            return
        self._statsd.time(name, took)
        self._statsd.time(f"{name}.{run.dag_id}", took)

    def _of_start(self, began: AttemptBegan, passage: Passage) -> None:
        self._statsd.count("ti.start")
        self._statsd.count(f"ti.start.{began.of.run.dag_id}.{began.of.task_id}")
        self._time(began, "queued_duration", seconds(passage.queued_at, began.at))
        if began.ready_at:
            self._time(began, "scheduled_duration", seconds(began.ready_at, passage.queued_at))

    def _of_end(self, closed: AttemptClosed, passage: Passage) -> None:
        if not (closed.has_run or closed.has_failed):
            return
        state = TaskState.RESTARTING if closed.was_stopped else _STATES[closed.outcome]
        statsd, of = self._statsd, closed.of
        if tally := _TALLIES.get(state):
            statsd.count(f"ti_{tally}")
            statsd.count(f"operator_{tally}")
            statsd.count(f"operator_{tally}_{of.operator}")
        statsd.count("ti.finish")
        statsd.count(f"ti.finish.{of.run.dag_id}.{of.task_id}.{closed.state or state}")
        if passage.started_at and closed.has_run:
            self._time(closed, "duration", seconds(passage.started_at, closed.at))

    def _time(self, milestone: AttemptBegan | AttemptClosed, what: str, took: float) -> None:
        self._statsd.time(f"task.{what}", took)
        self._statsd.time(f"dag.{milestone.of.run.dag_id}.{milestone.of.task_id}.{what}", took)

    def _of_census(self, census: Census) -> None:
        gauge, overall = self._statsd.gauge, census.parallelism
        gauge("dagbag_size", census.dags)
        gauge("scheduler.dagruns.running", census.runs[RunState.RUNNING])
        gauge("executor.queued_tasks", census.tasks[TaskState.QUEUED])
        gauge("executor.running_tasks", census.tasks[TaskState.RUNNING])
        gauge("triggers.running", census.tasks[TaskState.DEFERRED])
        if math.isfinite(overall.capacity):
            gauge("executor.open_slots", max(overall.capacity - overall.used, 0))
        starving = 0
        for name, pool in census.pools.items():
            for state in ACTIVE_STATES:
                gauge(f"pool.{state}_slots.{name}", pool.slots[state])
            if math.isfinite(free := max(pool.capacity - pool.used, 0)):
                gauge(f"pool.open_slots.{name}", free)
            starved = 0 if free else pool.tasks[TaskState.SCHEDULED]
            gauge(f"pool.starving_tasks.{name}", starved)
            starving += starved
        gauge("scheduler.tasks.starving", starving)

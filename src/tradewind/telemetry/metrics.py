"""Every metric that is served at `/metrics`. Dashboards rest on these names: each is a promise."""

from dataclasses import dataclass
from typing import TypeVar

from tradewind.model.health import Stage
from tradewind.model.milestones import ENDINGS
from tradewind.model.routing import ExecutorKind
from tradewind.model.states import FINISHED_STATES, RunState, TaskState
from tradewind.telemetry.stopwatch import Step

PREFIX = "tradewind_"


@dataclass(frozen=True)
class Label:
    name: str
    values: tuple[str, ...] = ()  # with none, users choose them, and `Bounds` admits only so many


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    help: str
    labels: tuple[Label, ...] = ()


class Counter(Metric):
    pass


class Gauge(Metric):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Histogram(Metric):
    buckets: tuple[float, ...]  # upper bounds, in seconds


M = TypeVar("M", bound=Metric)
DECLARED: dict[str, Metric] = {}


def _declare(metric: M) -> M:
    DECLARED[metric.name] = metric
    return metric


ACTIVE_STATES = TaskState.SCHEDULED, TaskState.QUEUED, TaskState.RUNNING, TaskState.DEFERRED

DAG, POOL, QUEUE, SERVICE = map(Label, ("dag_id", "pool", "queue", "service"))
_EXECUTOR = Label("executor", tuple(ExecutorKind))

_BRIEF = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10
_DELAYS = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600
_LENGTHS = 0.1, 1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 14400, 43200

# fmt: off

# Tasks and runs
TASKS_SCHEDULED = _declare(Counter(
    "tasks_scheduled_total", "Tries that became ready to run.", (DAG,)))
TASKS_FINISHED = _declare(Counter(
    "tasks_finished_total", "Task instances that reached a final state.",
    (DAG, Label("state", tuple(sorted(FINISHED_STATES))))))
ATTEMPTS_ENDED = _declare(Counter(
    "attempts_ended_total", "Attempts that ended, with those that are retried.",
    (Label("outcome", ENDINGS),)))
RUNS_FINISHED = _declare(Counter(
    "runs_finished_total", "Runs that ended.",
    (DAG, Label("state", (RunState.SUCCESS, RunState.FAILED)))))
SLA_MISSES = _declare(Counter(
    "sla_misses_total", "SLAs and deadlines that were missed.", (DAG,)))
TASK_DELAY = _declare(Histogram(
    "task_scheduling_delay_seconds", "From when a try is ready until a worker takes it up.",
    (POOL,), buckets=_DELAYS))
TASK_QUEUED = _declare(Histogram(
    "task_queued_seconds", "From when an attempt has its slots until a worker takes it up.",
    (_EXECUTOR,), buckets=_DELAYS))
TASK_DURATION = _declare(Histogram(
    "task_duration_seconds", "From when a worker takes up an attempt until it ends.",
    (DAG,), buckets=_LENGTHS))
RUN_DELAY = _declare(Histogram(
    "run_scheduling_delay_seconds", "From when a scheduled run is due until it begins.",
    buckets=_DELAYS))
RUN_DURATION = _declare(Histogram(
    "run_duration_seconds", "From when a run begins until it ends.", (DAG,), buckets=_LENGTHS))

# Depths
TASKS = _declare(Gauge(
    "tasks", "Task instances that wait for slots, or have an attempt.",
    (Label("state", ACTIVE_STATES),)))
RUNS = _declare(Gauge(
    "runs", "Runs that have not ended.", (Label("state", (RunState.QUEUED, RunState.RUNNING)),)))
PARALLELISM = _declare(Gauge(
    "parallelism", "How many tasks may be queued or running. Absent if there is no limit."))
POOL_SLOTS = _declare(Gauge(
    "pool_slots", "The size of a pool. Absent if it has no limit.", (POOL,)))
POOL_SLOTS_USED = _declare(Gauge(
    "pool_slots_used", "Its slots that are taken.", (POOL,)))
POOL_WAITING = _declare(Gauge(
    "pool_tasks_waiting", "Its tasks that wait for a slot of any kind.", (POOL,)))
QUEUE_SLOTS = _declare(Gauge(
    "queue_slots", "The slots of the workers that take from a Celery queue.", (QUEUE,)))
QUEUE_SLOTS_USED = _declare(Gauge(
    "queue_slots_used", "Those that are taken.", (QUEUE,)))
QUEUE_WAITING = _declare(Gauge(
    "queue_tasks_waiting", "The queue's tasks that wait for a slot of any kind.", (QUEUE,)))

# The scheduler
CANARY_DURATION = _declare(Histogram(
    "canary_duration_seconds", "From when a canary is offered until its report is read.",
    (_EXECUTOR, QUEUE), buckets=_BRIEF))
CANARY_FAILURES = _declare(Counter(
    "canary_failures_total", "Canaries that did not come back, by the first stage not reached.",
    (Label("stage", tuple(Stage)),)))
BATCH_DURATION = _declare(Histogram(
    "batch_duration_seconds", "The time of one of the scheduler's batches.", buckets=_BRIEF))
COMMIT_DURATION = _declare(Histogram(
    "commit_duration_seconds", "The time that a batch takes to write and commit.", buckets=_BRIEF))
BATCH_STEPS = _declare(Counter(
    "batch_step_seconds_total", "The time of all batches, by step.",
    (Label("step", tuple(Step)),)))

# The parser
PARSE_DURATION = _declare(Histogram(
    "parse_duration_seconds", "The time to import one DAG file.", buckets=(*_BRIEF[3:], 30, 60)))
DAGS = _declare(Gauge(
    "dags", "DAGs that a file defines."))
DAG_FILES = _declare(Gauge(
    "dag_files", "DAG files."))
BROKEN_FILES = _declare(Gauge(
    "dag_files_broken", "DAG files that have an import error."))

# Services
SERVICE_UP = _declare(Gauge(
    "service_up", "1 while a service runs and makes progress, else 0.", (SERVICE,)))
SERVICE_LEADING = _declare(Gauge(
    "service_leading", "1 for the scheduler and the parser that lead, else 0.", (SERVICE,)))
SERVICE_RESTARTS = _declare(Counter(
    "service_restarts_total", "Restarts of a service by its watchdog.", (SERVICE,)))

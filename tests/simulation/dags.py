"""The DAGs of one seed. The first produces assets, and the last may wait for them."""

from datetime import timedelta

from core.random_dags import random_tasks
from msgspec.structs import replace
from simulation.timeline import START

from tradewind.model.assets import AssetKey, AssetSpec, Combination, Emission
from tradewind.model.schedule import DeltaInterval, Never, Restriction
from tradewind.model.spec import DagSpec, DeadlineSpec, Reference
from tradewind.model.states import CallbackKind

PRODUCER = "first"
ASSETS = {name: AssetSpec(name, f"s3://{name}") for name in ("t0", "t1")}  # by their tasks
PERIOD = timedelta(seconds=8)


def random_dags(dice):
    dags = [_random_dag(dice, PRODUCER)]
    if dice.random() < 0.6:
        dags.append(_random_dag(dice, "second"))
        if dice.random() < 0.7:
            keys = tuple(AssetKey("uri", asset.uri) for asset in ASSETS.values())
            awaits = dice.choice([keys[0], Combination("all", keys), Combination("any", keys)])
            dags[1] = replace(dags[1], awaits=awaits, schedule=Never())
    return [_with_slas(dice, spec) for spec in dags]


def next_version(dice, spec):
    """All new tasks under the old names, or else the old tasks with new limits."""
    tasks = _tasks(dice, spec.dag_id) if dice.random() < 0.7 else spec.tasks
    spec = replace(spec, tasks=tasks, line=spec.line + 1, **_limits(dice))
    return _with_slas(dice, spec) if dice.random() < 0.7 else spec


def emissions_of(dag_id, attempt):
    """Each is marked with its attempt, so that it can be followed."""
    if dag_id == PRODUCER and attempt.task_id in ASSETS:
        return (Emission(ASSETS[attempt.task_id], extra=str(attempt.id)),)
    return ()


def _random_dag(dice, dag_id):
    earliest = START - dice.randint(1, 2) * PERIOD
    return DagSpec(
        dag_id=dag_id,
        line=1,
        tasks=_tasks(dice, dag_id),
        rules=dice.choice([2, 3]),
        schedule=dice.choice([Never(), DeltaInterval(PERIOD.total_seconds())]),
        restriction=Restriction(earliest, earliest + 2 * PERIOD, catchup=dice.random() < 0.7),
        max_consecutive_failed_dag_runs=dice.choice([0] * 9 + [2]),
        callbacks=dice.choice([(), tuple(CallbackKind)]),
        is_paused_upon_creation=False,
        **_limits(dice),
    )


def _with_slas(dice, spec):
    slas = dice.choice([[None], [None, None, 2.0, 6.0, 15.0], [9.0]])
    tasks = tuple(replace(task, sla=dice.choice(slas)) for task in spec.tasks)
    queued = DeadlineSpec("deadline queued", Reference.QUEUED_AT, 7.0)
    average = DeadlineSpec("deadline average", Reference.AVERAGE_RUNTIME, 1.0, None, 3, 1)
    return replace(spec, tasks=tasks, deadlines=dice.choice([(), (), (queued,), (queued, average)]))


def _tasks(dice, dag_id):
    return random_tasks(dice, dice.randint(2, 6 if dag_id == PRODUCER else 3), retry_delay=2)


def _limits(dice):
    return {
        "max_active_runs": dice.randint(1, 3),
        "max_active_tasks": dice.randint(1, 6),
        "dagrun_timeout": dice.choice([None] * 5 + [6.0]),
        "fail_fast": dice.random() < 0.12,
    }

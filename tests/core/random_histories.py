"""Random DAGs, reports and orders, for the tests of what must always hold."""

import random

from core.random_dags import random_tasks
from core.sim import RunView, Sim
from core.specs import dag, minutes

from tradewind.model.records import AttemptRecord
from tradewind.model.report import Report
from tradewind.model.spec import DagSpec
from tradewind.model.states import (
    FINISHED_STATES,
    AttemptKind,
    CallbackKind,
    Outcome,
    TaskState,
)

OF_TASK = [Outcome.SUCCESS] * 12 + [o for o in Outcome if o is not Outcome.TRIGGERED]
OF_TRIGGER = [Outcome.TRIGGERED] * 3 + [Outcome.FAILED, Outcome.NOT_STARTED]


def random_dag(dice: random.Random) -> DagSpec:
    return dag(
        *random_tasks(dice, dice.randint(2, 7), retry_delay=90),
        rules=dice.choice([2, 3]),
        max_active_runs=dice.randint(1, 3),
        max_active_tasks=dice.randint(1, 5),
        dagrun_timeout=dice.choice([None, None, 900]),
        fail_fast=dice.random() < 0.15,
        callbacks=tuple(CallbackKind),
    )


def random_report(dice: random.Random, sim: Sim, attempt: AttemptRecord) -> Report:
    if attempt.kind is AttemptKind.TRIGGER:
        return Report(dice.choice(OF_TRIGGER))
    below = [t.task_id for t in sim.store.specs["etl"].tasks if attempt.task_id in t.upstream]
    return Report(
        dice.choice(OF_TASK),
        skips=tuple(task_id for task_id in below if dice.random() < 0.15),
        map_length=dice.randrange(4) if attempt.map_index < 0 else 1,
        wake_at=sim.now + minutes(2),
    )


def interfere(dice: random.Random, sim: Sim, run: RunView) -> None:
    match dice.randrange(4):
        case 0:
            sim.load(random_dag(dice))
        case 1:
            sim.set_pool("narrow", dice.randint(2, 4), include_deferred=dice.random() < 0.5)
        case 2:
            sim.pause()
            sim.advance(minutes(2))
            sim.unpause()
        case _:
            names = [n for n in sorted(run.states) if run[n].state not in FINISHED_STATES]
            names = [n for n in names if run[n].stopping_as is not TaskState.REMOVED]
            if names and run.record.end_date is None:
                run.mark(dice.choice(names), dice.choice(["success", "failed", "skipped"]))

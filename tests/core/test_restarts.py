"""Memory is derived from the records alone, so a restart at any commit changes nothing."""

import random
from collections.abc import Callable

from core.random_dags import random_tasks
from core.sim import RunView, Sim, name_of
from core.specs import april, dag, minutes
from hypothesis import given, settings
from hypothesis import strategies as st

from tradewind.model.records import AttemptRecord
from tradewind.model.report import Report
from tradewind.model.spec import DagSpec
from tradewind.model.states import (
    FINISHED_STATES,
    AttemptKind,
    AttemptState,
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


def play(seed: int, restarts: Callable[[], bool]) -> Sim:
    dice, sim = random.Random(seed), Sim(restarts)
    sim.configure(parallelism=dice.randint(1, 6))
    sim.set_pool("narrow", 2)
    spec = random_dag(dice)
    runs = [sim.trigger(spec, april(day)) for day in (1, 2, 3)]
    while (live := sim.live_attempts()) or sim.next_timer():
        sim.advance(minutes(0.5))
        if dice.random() < 0.1:
            interfere(dice, sim, dice.choice(runs))
        elif live and (attempt := dice.choice(live)).state is not AttemptState.ENDED:
            if dice.random() < 0.3:
                sim.send(*sim.claim(attempt))
            else:
                sim.send(*sim.complete(attempt, random_report(dice, sim, attempt)))
    return sim


def starts(sim: Sim) -> list[tuple[object, ...]]:
    attempts = (a for a in sim.store.attempts.values() if a.kind is not AttemptKind.CALLBACK)
    return [(a.queued_at, a.run, name_of(a), a.kind, a.try_number) for a in attempts]


def callbacks(run: RunView) -> list[tuple[str, ...]]:
    return sorted((name_of(row), str(row.callback), str(row.of_run)) for row in run.callbacks)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(seed=st.integers(0, 2**32), how_often=st.sampled_from([0.2, 1.0]))
def test_random_runs_end_the_same_with_and_without_restarts(seed: int, how_often: float) -> None:
    coin = random.Random(seed)
    steady = play(seed, restarts=lambda: False)
    shaken = play(seed, restarts=lambda: coin.random() < how_often)

    assert starts(shaken) == starts(steady)
    assert shaken.store.tasks == steady.store.tasks
    assert shaken.store.runs == steady.store.runs
    assert list(map(callbacks, shaken.runs())) == list(map(callbacks, steady.runs()))

    # With nothing left to happen, only a failed past may be keeping a run open.
    if not any(spec.depends_on_past for spec in steady.store.specs["etl"].tasks):
        assert steady.store.unfinished_runs() == []

"""Memory is derived from the records alone, so a restart at any commit changes nothing."""

import random
from collections.abc import Callable

from core.random_histories import interfere, random_dag, random_report
from core.sim import RunView, Sim, name_of
from core.specs import april, minutes
from hypothesis import given, settings
from hypothesis import strategies as st

from tradewind.model.states import (
    AttemptKind,
    AttemptState,
)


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

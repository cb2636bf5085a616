"""The simulator finds nothing in the real code, finds what is planted there, and can be trusted."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from msgspec.structs import replace
from simulation.mirror import MirroredDatabase
from simulation.simulator import Failure, Simulation
from simulation.timeline import RATES

from tradewind.core import attempts, slas, trigger_rules, watches
from tradewind.scheduler.term import Term
from tradewind.store.database import Database
from tradewind.store.leases import Deposed
from tradewind.store.schema import migrate

RUN = Path(__file__).with_name("run")


@pytest.mark.parametrize("first", range(0, 600, 150))
def test_every_promise_is_kept(first):
    tally, faults = Counter(), set()
    for seed in range(first, first + 150):
        played = Simulation(seed).play()
        tally += played.promises.tally
        history = played.timeline.history
        faults |= {details[0] for _, _, what, details in history if what == "FAULT:"}

    # A simulator in which nothing happens would pass too.
    assert faults == RATES.keys()
    assert tally["runs held to the reference"] > tally["runs ended"] / 2 > 150
    assert tally["runs set aside"] > 0
    assert tally["sla_missed"] > tally["misses foreseen"] > 100


def test_the_store_in_memory_answers_as_sqlite_does(tmp_path):
    empty = Database(f"sqlite:///{tmp_path}/empty.db")
    migrate(empty)
    empty.close()
    for seed in range(12):
        path = tmp_path / f"{seed}.db"
        path.write_bytes((tmp_path / "empty.db").read_bytes())
        database = Database(f"sqlite:///{path}")
        played = Simulation(seed, lambda timeline, d=database: MirroredDatabase(timeline, d)).play()
        played.database.compare_rows()
        database.close()
        assert played.timeline.story() == Simulation(seed).play().timeline.story()


def test_a_seed_has_the_same_history_in_any_process():
    seed = max(range(30), key=lambda seed: len(Simulation(seed).play().timeline.history))
    story = Simulation(seed).play().timeline.story()
    for hash_seed in ("1", "2"):
        replay = subprocess.run(
            [sys.executable, RUN, "--seeds", str(seed)],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            check=True,
        )
        assert replay.stdout == f"{story}\nSeed {seed} keeps every promise.\n"


def first_failure():
    with pytest.raises(Failure) as caught:
        for seed in range(200):
            Simulation(seed).play()
    failure = caught.value
    assert f"tests/simulation/run --seeds {failure.seed}" in str(failure)
    with pytest.raises(Failure) as again:
        Simulation(failure.seed).play()
    assert again.value.story == failure.story
    print(f"Seed {failure.seed}: {failure.cause}")
    return failure


def test_it_catches_a_leader_that_does_not_check_its_lease(monkeypatch):
    @contextmanager
    def unfenced(term):
        with term._storage.transaction() as transaction:
            with suppress(Deposed):
                transaction.renew(term._lease)
            yield transaction

    monkeypatch.setattr(Term, "transaction", unfenced)
    assert "FAULT: freeze" in str(first_failure())


def test_it_catches_a_slot_that_is_not_freed_when_a_task_is_stopped(monkeypatch):
    def release(world, task, attempt, release=attempts.release):
        if task.record.stopping_as:
            task.holds = ()
        release(world, task, attempt)

    monkeypatch.setattr(attempts, "release", release)
    assert "slot" in str(first_failure().cause)


def test_it_catches_a_command_that_is_obeyed_each_time_it_comes(monkeypatch):
    monkeypatch.setattr(Term, "_was_obeyed", lambda *_: False)
    assert "a command is obeyed twice" in str(first_failure().cause)


def test_it_catches_a_task_that_is_not_told_of_an_upstream_failure(monkeypatch):
    def finish(tally, role, state, finish=trigger_rules.Tally.finish):
        return finish(tally, role, "success" if state == "upstream_failed" else state)

    monkeypatch.setattr(trigger_rules.Tally, "finish", finish)
    assert "upstream_failed" in str(first_failure().cause)


def test_it_catches_a_miss_that_is_told_again(monkeypatch):
    def on_found(world, found, on_found=slas.on_found):
        on_found(world, replace(found, told=[]))

    monkeypatch.setattr(slas, "on_found", on_found)
    assert "is told twice" in str(first_failure().cause)


def test_it_catches_a_run_that_is_no_longer_watched_once_it_has_failed(monkeypatch):
    def on_ended(world, run):
        if run.record.run_id in run.dag.watches:
            watches.drop(world, run.dag, run.record.run_id)

    monkeypatch.setattr(watches, "on_ended", on_ended)
    assert "is not told" in str(first_failure().cause)

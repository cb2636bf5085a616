"""The trigger rules against what Airflow was seen to do.

Neither table has a row marked suspect, so every verdict here is Airflow's own.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest
from core.sim import RunView, Sim
from core.specs import dag, task

from tradewind.model.records import UNMAPPED
from tradewind.model.schedule import Rules
from tradewind.model.states import TaskState, TriggerRule

GOLDEN = Path(__file__).parents[1] / "golden"
TABLES = "trigger_rules.jsonl", "trigger_rules_teardown.jsonl"

Row = dict[str, Any]
Upstreams = tuple[tuple[str, bool], ...]  # the state of each, and whether it is a setup
Endings = Sequence[tuple[str, TaskState]]


def rows_of(table: str, rules: Rules) -> dict[Upstreams, list[Row]]:
    """Rows with the same upstreams share a DAG, in which each rule has a task named after it."""
    grouped = defaultdict(list)
    for row in map(json.loads, (GOLDEN / table).read_text().splitlines()):
        assert not row.get("suspect"), "state the right answer for this row"
        if verdict := row["verdict_airflow2" if rules == 2 else "verdict"]:
            plain = [(state, False) for state in row["upstream"]]
            setups = [(state, True) for state in row.get("setup_upstream", ())]
            grouped[*plain, *setups].append(row | {"verdict": verdict})
    return grouped


def begin(upstreams: Upstreams, rows: list[Row], rules: Rules) -> tuple[Sim, RunView]:
    above = [task(f"up{n}", is_setup=is_setup) for n, (_, is_setup) in enumerate(upstreams)]
    after = " ".join(upstream.task_id for upstream in above)
    below = [
        task(
            row["rule"],
            after,
            trigger_rule=TriggerRule(row["rule"]),
            is_teardown="setup_upstream" in row,
        )
        for row in rows
    ]
    sim = Sim()
    sim.load(dag(*above, *below, rules=rules))
    sim.set_pool("default_pool", 0)  # so that a task which may run stays at `scheduled`
    return sim, sim.trigger(sim.store.specs["etl"])


def endings(upstreams: Upstreams) -> Endings:
    states = enumerate(state for state, _ in upstreams)
    return [(f"up{n}", TaskState(state)) for n, state in states if state != "running"]


def verdict_of(run: RunView, row: Row) -> str:
    state = run[row["rule"]].state
    return "wait" if state is None else "run" if state is TaskState.SCHEDULED else state.value


@pytest.mark.parametrize("rules", [2, 3])
@pytest.mark.parametrize("table", TABLES)
def test_upstreams_that_end_one_by_one_give_airflows_verdicts(table: str, rules: Rules) -> None:
    known = rows_of(table, rules)
    verdicts = {
        (row["rule"], *sorted(upstreams)): row["verdict"]
        for upstreams, rows in known.items()
        for row in rows
    }

    def first_decision(rule: str, upstreams: Upstreams, order: Endings) -> str:
        """A task is judged after every ending, and a verdict is not taken back."""
        now = {f"up{n}": ("running", is_setup) for n, (_, is_setup) in enumerate(upstreams)}
        for name, state in order:
            if verdicts[rule, *sorted(now.values())] == "wait":
                now[name] = state.value, now[name][1]
        return str(verdicts[rule, *sorted(now.values())])

    for upstreams, rows in known.items():
        seen = defaultdict(set)
        for order in itertools.permutations(endings(upstreams)):
            sim, run = begin(upstreams, rows, rules)
            for name, state in order:
                sim.finish((run.id, name, UNMAPPED), state)
            for row in rows:
                assert verdict_of(run, row) == first_decision(row["rule"], upstreams, order), order
                seen[row["rule"]].add(verdict_of(run, row))
        for row in rows:
            assert seen[row["rule"]] >= {row["verdict"], *row.get("outcomes_by_order", ())}, row


@pytest.mark.parametrize("rules", [2, 3])
@pytest.mark.parametrize("table", TABLES)
def test_upstreams_that_are_found_ended_give_airflows_verdicts(table: str, rules: Rules) -> None:
    for upstreams, rows in rows_of(table, rules).items():
        if any(state == "removed" for state, _ in upstreams):
            continue  # loading restores a removed task that the DAG has
        sim, run = begin(upstreams, rows, rules)
        for name, state in endings(upstreams):
            run[name].state = state
        sim.restart()
        assert [verdict_of(run, row) for row in rows] == [r["verdict"] for r in rows], upstreams

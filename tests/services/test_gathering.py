"""Which results wait for others."""

import math
from datetime import UTC, datetime

from tradewind.model.records import AttemptRecord
from tradewind.model.states import AttemptKind
from tradewind.worker.gathering import LONGEST_WAIT, SHORT, Gathering

CROWD, LONE = range(32), 99
COMMON = {"kind": AttemptKind.TASK, "task_id": "t", "version": "v", "queued_at": datetime.now(UTC)}


def crowded():
    gathering = Gathering()
    gathering.note_claims([AttemptRecord(id=n, run=1, **COMMON) for n in CROWD], now=0)
    gathering.note_claims([AttemptRecord(id=LONE, run=2, **COMMON)], now=0)
    return gathering


def test_results_wait_until_a_quarter_of_the_crowd_has_ended():
    gathering = crowded()

    assert [gathering.note_end(n, now=0) for n in range(9)] == [False] * 8 + [True]
    assert gathering.is_due(now=0)


def test_a_result_that_nothing_follows_is_due_soon_without_a_ring():
    gathering = crowded()
    assert gathering.next_look(now=0) == LONGEST_WAIT

    gathering.note_end(0, now=0)

    assert gathering.next_look(now=LONGEST_WAIT / 2) == LONGEST_WAIT
    assert (gathering.is_due(now=0), gathering.is_due(now=LONGEST_WAIT)) == (False, True)


def test_a_task_that_is_alone_in_its_run_never_waits():
    assert crowded().note_end(LONE, now=0)


def test_long_tasks_are_no_crowd():
    gathering = crowded()

    assert gathering.next_look(now=2 * SHORT) == math.inf
    assert gathering.note_end(0, now=2 * SHORT)

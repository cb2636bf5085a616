"""`ReadyQueue` against a model that sorts and scans everything each time."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from tradewind.core.limits import UNLIMITED, Kind, Limit, Needs, ReadyQueue


def naive_start(waiting: dict[int, tuple[int, Needs]], limits: list[Limit]) -> list[int]:
    free = {limit: limit.capacity - limit.used for limit in limits}
    started = []
    for item, (_, needs) in sorted(waiting.items(), key=lambda pair: (pair[1][0], pair[0])):
        if all(slots <= free[limit] for limit, slots in needs):
            started.append(item)
            for limit, slots in needs:
                free[limit] -= slots
    return started


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(seed=st.integers(0, 2**32))
def test_it_starts_what_a_full_scan_would_and_in_the_same_order(seed: int) -> None:
    dice = random.Random(seed)
    overall, *others = limits = [
        Limit(Kind.POOL, 6),
        *(Limit(Kind.POOL, dice.randint(0, 4)) for _ in range(3)),
    ]
    queue: ReadyQueue[int] = ReadyQueue()
    waiting: dict[int, tuple[int, Needs]] = {}
    places: dict[int, int] = {}
    held: list[Needs] = []

    for item in range(200):
        match dice.choice(["add", "add", "add", "withdraw", "release", "release", "resize", "go"]):
            case "add":
                wanted = [(limit, dice.randint(1, 2)) for limit in others if dice.random() < 0.5]
                rank, needs = waiting[item] = dice.randrange(5), (*wanted, (overall, 1))
                places[item] = queue.add(item, (rank, item), needs)
            case "withdraw" if waiting:
                del waiting[chosen := dice.choice(list(waiting))]
                queue.withdraw(places[chosen])
            case "release" if held:
                queue.release(held.pop(dice.randrange(len(held))))
            case "resize":
                queue.resize(dice.choice(limits), dice.choice([0, 1, 2, 4, UNLIMITED]))
            case _:
                expected = naive_start(waiting, limits)
                assert [started for started, _ in queue.start(overall)] == expected
                held += [waiting.pop(started)[1] for started in expected]

    for limit in limits:
        assert limit.used == sum(dict(needs).get(limit, 0) for needs in held)


def test_work_withdrawn_from_a_limit_that_never_opens_is_forgotten() -> None:
    queue: ReadyQueue[int] = ReadyQueue()
    overall, missing_pool = Limit(Kind.POOL, UNLIMITED), Limit(Kind.POOL, 0)
    for run in range(100):
        place = queue.add(run, (run,), ((missing_pool, 1), (Limit(Kind.POOL, 16), 1)))
        assert list(queue.start(overall)) == []
        queue.withdraw(place)
    assert not queue._lanes
    assert not any(missing_pool.parked.values())

"""In what order jobs begin when there are more of them than places."""

import asyncio

from tradewind.processes.pacer import Pacer


def test_runs_take_turns_and_one_that_gives_up_costs_no_place():
    async def story():
        gate, order = Pacer(1, counted_for=600), []

        async def attempt(run):
            leave = await gate.enter(run)
            order.append(run)
            leave()

        leave = await gate.enter(1)
        attempts = [asyncio.create_task(attempt(run)) for run in (1, 1, 1, 3, 2)]
        await asyncio.sleep(0)
        assert gate.is_crowded
        attempts.pop(3).cancel()
        leave()
        await asyncio.gather(*attempts)
        assert not gate.is_crowded
        return order

    assert asyncio.run(story()) == [1, 2, 1, 1]


def test_attempts_that_last_hold_up_no_other():
    async def story():
        gate = Pacer(2, counted_for=0.01)
        return len(await asyncio.gather(*(gate.enter(1) for _ in range(5))))

    assert asyncio.run(story()) == 5


def test_one_that_gives_up_just_as_its_turn_comes_passes_it_on():
    async def story():
        gate = Pacer(1, counted_for=600)
        leave = await gate.enter()
        quitter, last = (asyncio.create_task(gate.enter()) for _ in range(2))
        await asyncio.sleep(0)
        leave()
        quitter.cancel()
        await asyncio.wait([quitter])
        assert not gate.is_crowded
        await last

    asyncio.run(story())

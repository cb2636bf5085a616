import asyncio

from tradewind.operators.rounds import first_answer
from tradewind.protocol.runtime import RequestFailed


def ask_together(look, questions):
    async def main():
        asked = (first_answer(look, question, 0.05, None) for question in questions)
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(main())


def test_a_question_that_raises_fails_alone():
    *before, failed, after = ask_together(lambda asked: [12 // n for n in asked], [1, 2, 3, 0, 4])
    assert (before, type(failed), after) == ([12, 6, 4], ZeroDivisionError, 3)


def test_the_waits_outlast_a_database_that_is_away():
    failures = [RequestFailed("away")] * 2

    def look(asked):
        if failures:
            raise failures.pop()
        return asked

    assert ask_together(look, ["a", "b"]) == ["a", "b"]

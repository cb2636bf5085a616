"""Which file the parser reads next. Its imports are played by the test, which can hold them up."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tradewind.parser import service
from tradewind.parser.catalogue import Reading
from tradewind.parser.messages import Parsed
from tradewind.processes.inputs import Inputs
from tradewind.processes.stamps import stamp

SOURCE = "# an Airflow DAG\n"


class Desk:
    """A DAG folder, and a reader for the parser that notes what it is asked for."""

    def __init__(self, home):
        self.home = home
        self.asked = []
        self.holds_after = float("inf")  # so many readings
        self.helpers = {}  # by the name of the file that imports each
        self.glimpses = {}  # by name: what is read once, in place of the file
        self._released = asyncio.Event()

    def write(self, count, edition=1):
        names = [f"f{n:02}.py" for n in range(count)]
        for name in names:
            self.home.write(SOURCE * edition, name, prelude="")
        return names

    async def read(self, path, is_urgent):
        self.asked.append(name := Path(path).name)
        if len(self.asked) > self.holds_after:
            await self._released.wait()
        files = {str(helper): stamp(helper)} if (helper := self.helpers.get(name)) else {}
        source = self.glimpses.pop(name, Path(path).read_bytes())
        return Reading(path, source, Parsed(inputs=Inputs(files, cost=1, is_complete=True)))

    def release(self):
        self._released.set()

    def close(self):
        self.release()

    @asynccontextmanager
    async def parser(self):
        serving = asyncio.create_task((parser := service.Parser(self.home.database)).serve())
        try:
            yield parser
        finally:
            serving.cancel()
            await asyncio.wait([serving])


@pytest.fixture
def desk(sqlite_home, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(sqlite_home.path))
    sqlite_home.call("db", "migrate")
    (sqlite_home.dags / "probe.py").unlink()
    made = Desk(sqlite_home)
    monkeypatch.setattr(service, "Reader", lambda database: made)
    return made


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.005)


async def await_rest(parser):
    await until(lambda: parser._files and not any(f.parsing for f in parser._files.values()))


def pass_time(parser, seconds):
    for file in parser._files.values():
        file.due -= seconds
        file.steady_since = file.steady_since and file.steady_since - seconds
    parser._start_those_due()


def test_a_crowd_that_changes_again_does_not_pass_over_its_last_files(desk):
    async def scenario():
        names, desk.holds_after = desk.write(20), 2
        async with desk.parser() as parser:
            await until(lambda: len(desk.asked) > 2)
            desk.write(20, edition=2)
            await parser._survey()
            desk.release()
            await until(lambda: names[-1] in desk.asked)
            assert desk.asked[: desk.asked.index(names[-1])].count(names[0]) == 1
            await until(lambda: desk.asked.count(names[0]) == 2)

    asyncio.run(scenario())


def test_an_edit_of_a_module_does_not_wait_for_a_round_of_routine_parses(desk):
    async def scenario():
        *_, before_last, last = desk.write(8)
        helper = desk.helpers[last] = desk.home.write("one = 1", "helper.py", prelude="")
        async with desk.parser() as parser:
            await await_rest(parser)
            desk.asked, desk.holds_after = [], 0
            pass_time(parser, 3600)
            helper.write_text("one = 1.0")
            await parser._survey()
            await until(lambda: last in desk.asked)
            assert before_last not in desk.asked

    asyncio.run(scenario())


@asynccontextmanager
async def file_edited_while_imported(desk, editions):
    desk.write(1)
    desk.holds_after = 0
    async with desk.parser() as parser:
        await until(lambda: desk.asked)
        for edition in range(2, editions + 1):
            desk.write(1, edition)
            await parser._survey()
        yield parser


def test_a_file_that_keeps_changing_is_left_to_finish_an_import_and_is_then_read_again(desk):
    async def scenario():
        async with file_edited_while_imported(desk, editions=8):
            assert len(desk.asked) == 4
            desk.release()
            await until(lambda: len(desk.asked) == 5)

    asyncio.run(scenario())


def test_the_cure_for_an_import_that_never_ends_is_read_however_many_edits_it_took(desk):
    """`dagbag_import_timeout` may be 0."""

    async def scenario():
        async with file_edited_while_imported(desk, editions=6) as parser:
            (file,) = parser._files.values()
            file.started_at = -1e9
            await parser._survey()
            await until(lambda: len(desk.asked) == 5)

    asyncio.run(scenario())


def test_a_file_that_was_read_half_written_does_not_rest(desk):
    """No survey will find it changed, if it has been written again as it was."""

    async def scenario():
        whole, torn = desk.write(2)
        desk.glimpses[torn] = b""
        async with desk.parser() as parser:
            await await_rest(parser)
            pass_time(parser, 60)
            await await_rest(parser)
            assert (desk.asked.count(whole), desk.asked.count(torn)) == (1, 2)

    asyncio.run(scenario())

"""What keeps processes ready, when the descriptors for another run out."""

import asyncio
import itertools
import resource
import socket
from contextlib import closing, contextmanager

from tradewind.loader.bases import FEWEST_FILES, Bases
from tradewind.model.secrets import Secrets
from tradewind.processes.forker import Forker
from tradewind.worker.spares import MOST_USED, Spares


@contextmanager
def no_more_descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@contextmanager
def spares_of_a_slow_template():
    """It has yet to read its orders."""
    ours, theirs = socket.socketpair()
    with theirs, closing(Forker(ours, lambda _: None)) as forker:
        yield Spares(forker, itertools.count())


def test_no_room_for_a_spare_is_no_error_of_the_attempt_that_has_just_begun():
    """It would be taken for a false start, and be started again."""

    async def scenario():
        with spares_of_a_slow_template() as spares:
            taken = [spares.take("d", Secrets())[0] for _ in range(2)]
            with no_more_descriptors():
                spares.replenish()
            for child in taken:
                child.close()

    asyncio.run(scenario())


def test_a_file_of_many_dags_keeps_only_so_many_used_processes():
    async def scenario():
        with spares_of_a_slow_template() as spares:
            used = [spares.take(str(n), Secrets())[0] for n in range(MOST_USED + 1)]
            for n, child in enumerate(used):
                spares.put_back(str(n), child, Secrets())
            first, second = (spares.take(dag_id, Secrets())[0] for dag_id in "01")
            for child in (first, second):
                child.close()
            spares.retire()
            assert (first is used[0], second is used[1]) == (False, True)

    asyncio.run(scenario())


def test_files_are_still_imported_after_there_was_no_room_for_their_libraries(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))

    async def scenario():
        with closing(Bases("tradewind.parser.base_process", str(tmp_path))) as bases:
            for n in range(1, FEWEST_FILES):
                await bases.best_for(f"{n}.py", b"import yaml", None)
            with no_more_descriptors():
                assert await bases.best_for("a.py", b"import yaml", None) is bases.plain()
            assert await bases.best_for("b.py", b"import yaml", None) is bases.plain()

    asyncio.run(scenario())

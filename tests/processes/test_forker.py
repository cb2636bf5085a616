import asyncio
from contextlib import closing

import pytest

from tradewind.loader.bases import FEWEST_FILES, Bases
from tradewind.worker.messages import Import


@pytest.mark.parametrize("files", [1, FEWEST_FILES], ids=["plain", "shared libraries"])
def test_closing_the_bases_closes_a_template_that_waits_for_a_child(tmp_path, monkeypatch, files):
    """Its base would wait seconds for it, and so would every `dags test` and every stop."""
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))

    async def retire_and_close():
        with closing(Bases("tradewind.worker.base_process", str(tmp_path))) as bases:
            for number in range(files):
                base = await bases.best_for(f"{number}.py", b"import iniconfig\n", None)
            assert (base is bases.plain()) == (files == 1)
            child = base.fork(1)
            await child.send(Import())
            template = child.into_forker()
            template.fork(2).close()
            template.retire()
            assert template.is_open
        return template.is_open

    assert not asyncio.run(retire_and_close())


def test_the_bases_close_although_one_has_just_died(tmp_path, monkeypatch):
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))

    async def kill_and_close():
        with closing(Bases("tradewind.worker.base_process", str(tmp_path))) as bases:
            base = bases.plain()
            template = base.fork(1).into_forker()
            template.fork(2).close()
            template._ping()  # so that closing it sends a signal, through its base
            base.wait_closed(timeout=0)
        return template.is_open

    assert not asyncio.run(kill_and_close())

"""DAG code in a process that Tradewind did not start, such as `python my_dag.py` or pytest."""

import logging
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tradewind.config import settings
from tradewind.loader import places
from tradewind.loader.rehearsal import Rehearsal
from tradewind.model.errors import TradewindError
from tradewind.protocol import requests, runtime
from tradewind.protocol.requests import Reply, Request

if TYPE_CHECKING:
    from tradewind.store.database import Database

_SQLITE = "sqlite:///"
# The replies of an installation with no database. Importing a DAG file must not create one.
_NOTHING: dict[type, object] = {
    requests.CountXComs: 0,
    requests.CountSlots: 0,
    requests.FindPools: [],
    requests.FindRuns: [],
    requests.FindStates: [],
    requests.FindTasks: [],
    requests.GetDag: None,
    requests.GetItem: None,
    requests.GetPinnedRules: {},
    requests.GetConnection: None,
    requests.GetVariable: None,
    requests.GetXComs: [],
}

log = logging.getLogger(__name__)
_for_good = ExitStack()


def settle_in() -> None:
    """Make the DAG folder's modules importable, and answer requests from the home's database."""
    places.extend_path()
    if runtime._current is None:
        _for_good.enter_context(runtime.use_runtime(_Runtime(_answer)))


class _Runtime(Rehearsal):
    """Only the XComs of a run that a test has made up stay in memory."""

    def ask(self, request: Request[Reply]) -> Reply:
        if isinstance(request, requests.SetXCom):
            its_run = requests.FindRuns(dag_id=request.dag_id, run_ids=(request.run_id,))
            if _answer(its_run):
                stored: Reply = _answer(request)
                return stored
        return super().ask(request)


def _answer(request: Request[Any]) -> Any:
    url = settings.DATABASE_URL.get()
    if type(request) in _NOTHING and (_is_absent(url) or not _can_open(url)):
        return _NOTHING[type(request)]
    from tradewind.store.requests import answer

    return answer(_open(url), request)


def _is_absent(url: str) -> bool:
    file = url.removeprefix(_SQLITE).partition("?")[0]
    return url.startswith(_SQLITE) and not Path(file).expanduser().exists()


@cache
def _can_open(url: str) -> bool:
    try:
        _open(url)
    except TradewindError as error:
        log.warning("Stored Variables, runs and XComs cannot be read. %s", error)
        return False
    return True


@cache
def _open(url: str) -> "Database":
    """`url` is the configured one. It may change between tests."""
    from tradewind.store.schema import open_database

    return open_database()

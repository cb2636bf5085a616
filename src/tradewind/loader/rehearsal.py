"""A runtime for a task that runs with no scheduler and no supervisor."""

import signal
from collections.abc import Callable
from typing import Any, cast

from msgspec.structs import replace

from tradewind.protocol import requests
from tradewind.protocol.requests import Reply, Request, XComRow
from tradewind.sdk.exceptions import AirflowTaskTimeout


class Rehearsal:
    """Keeps deadlines, pushed XComs and the task's state itself, and passes the rest on."""

    def __init__(self, answer: Callable[[Request[Any]], Any]) -> None:
        self._answer = answer
        self._state: dict[str, bytes | None] = {}
        self._xcoms: dict[tuple[str, str], dict[tuple[str, int, str], bytes | None]] = {}

    def ask(self, request: Request[Reply]) -> Reply:
        reply: object = None
        match request:
            case requests.SetDeadline(seconds=float() | int() as seconds):
                signal.signal(signal.SIGALRM, _time_out)
                signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-3))
            case requests.SetDeadline() | requests.CleaningUp():
                signal.setitimer(signal.ITIMER_REAL, 0)
            case requests.GetState() if not request.owner.is_of_asset:
                reply = self._state.get(request.key)
            case requests.SetState() if not request.owner.is_of_asset:
                key = request.key
                self._state = {} if key is None else self._state | {key: request.value}
            case requests.SetXCom():
                of_run = self._xcoms.setdefault((request.dag_id, request.run_id), {})
                of_run[request.task_id, request.map_index, request.key] = request.value
            case requests.GetXComs() if (request.dag_id, request.run_id) in self._xcoms:
                reply = self._pull(request)
            case requests.GetItem():
                reply = None  # the whole may have been pushed here
            case _:
                reply = self._answer(request)
        return cast(Reply, reply)

    def _pull(self, request: requests.GetXComs) -> list[XComRow]:
        pushed = self._xcoms[request.dag_id, request.run_id]
        own = [
            XComRow(request.run_id, task_id, map_index, key, value)
            for (task_id, map_index, key), value in pushed.items()
            if value is not None
            and request.key in (None, key)
            and (request.task_ids is None or task_id in request.task_ids)
            and (request.map_indexes is None or map_index in request.map_indexes)
        ]
        stored = [
            row
            for row in self._answer(replace(request, offset=0, limit=None))
            if row.run_id != request.run_id or (row.task_id, row.map_index, row.key) not in pushed
        ]
        return (own + stored)[request.offset :][: request.limit]


def _time_out(*_: object) -> None:
    raise AirflowTaskTimeout("The time allowed has run out.")

"""Answering the requests of user code, whichever way they have come."""

from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.records import MAIN_SHARD
from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.model.states import Presence
from tradewind.model.text import storable
from tradewind.protocol import requests
from tradewind.protocol.requests import Reply, Request
from tradewind.protocol.runtime import RequestFailed
from tradewind.store import (
    assets,
    attempts,
    dags,
    files,
    inbox,
    notes,
    overviews,
    pools,
    prompts,
    runs,
    state,
    variables,
    vault,
    xcoms,
)
from tradewind.store.database import Database
from tradewind.store.hints import Hint
from tradewind.store.keys import KeyTrouble

_WRITING = (
    requests.Order,
    requests.PutPrompt,
    requests.SetNote,
    requests.SetState,
    requests.SetVariable,
    requests.SetXCom,
)


def answer(database: Database, request: Request[Reply]) -> Reply:
    """Every request may be repeated, so a caller can retry after `Unavailable`."""
    try:
        if _writes(request):
            reply = database.transact(lambda connection: _answer(connection, request))
        else:
            with database.read() as connection:
                reply = _answer(connection, request)
    except sa.exc.StatementError as error:
        name = type(request).__name__
        raise RequestFailed(f"The database refused {name}: {error.orig}") from None
    if isinstance(request, requests.Order):
        Hint(database, "scheduler").send()
    return cast(Reply, reply)


def _check_key(kind: str, key: str) -> None:
    if not key or storable(key, MAX_ID_LENGTH) != key:
        raise RequestFailed(
            f"{kind} key {storable(key, 60)!r} cannot be stored. "
            f"Use 1 to {MAX_ID_LENGTH} characters of text, without NUL."
        )


def _writes(request: Request[Any]) -> bool:
    if isinstance(request, requests.GetResponse):
        return request.otherwise is not None
    return isinstance(request, _WRITING)


def _answer(connection: Connection, request: Request[Any]) -> object:
    match request:
        case requests.GetXComs():
            return xcoms.find(connection, request)
        case requests.CountXComs():
            return xcoms.count(connection, request)
        case requests.GetItem():
            return xcoms.find_item(connection, request)
        case requests.SetXCom():
            _set_xcom(connection, request)
        case requests.SetNote():
            notes.put(connection, [notes.key_of_run(request.run)], request.text)
        case requests.GetVariable():
            return vault.read(connection, "Variable", [request.key])[request.key]
        case requests.GetConnection():
            return vault.read(connection, "Connection", [request.key])[request.key]
        case requests.Seal():
            return vault.for_writing(connection).encrypt(request.value)
        case requests.Unseal():
            return vault.unseal(request.token, "What this task has left for its trigger")
        case requests.Mask():
            pass  # with no supervisor, the process that asks writes its own log
        case requests.SetVariable(value=bytes(value)):
            _check_key("Variable", request.key)
            old = variables.find(connection, request.key) if request.keeps_description else None
            new = variables.Variable(request.key, value, (old or request).description)
            vault.put_variables(connection, [new])
        case requests.SetVariable():
            variables.delete(connection, request.key)
        case requests.FindRuns():
            return runs.find(connection, request)
        case requests.FindTasks():
            run = runs.named(connection, request.dag_id, request.run_id)
            return runs.tasks_of(connection, run.id, request.task_ids) if run else []
        case requests.GetStartOfTry():
            return attempts.start_of_try(connection, request.task, request.try_number)
        case requests.FindStates():
            return runs.states(connection, request)
        case requests.GetDag():
            stored = dags.get(connection, storable(request.dag_id))
            is_listed = stored and stored.presence is not Presence.REMOVED
            return requests.FoundDag(*stored[:2]) if stored and is_listed else None
        case requests.GetPlace():
            accounts = [its for _, its in attempts.of_tasks(connection, [request.task]) if its]
            return (accounts[-1].host, accounts[-1].user) if accounts else None
        case requests.FindPools():
            return pools.every(connection)
        case requests.CountSlots():
            wanted = overviews.slots_wanted(connection)
            return sum(wanted.get((request.pool, each), 0) for each in request.states)
        case requests.Order():
            inbox.post(connection, MAIN_SHARD, [(request.command, None)])
        case requests.GetVerdict():
            return inbox.find_reply(connection, request.key)
        case requests.FindAsset():
            return assets.find(connection, request.key)
        case requests.FindAssetEvents():
            return assets.events(connection, request)
        case requests.GetTriggeringEvents():
            return assets.taken_by(connection, request.dag_id, request.run)
        case requests.GetState():
            return state.get(connection, request)
        case requests.SetState():
            if request.key is not None:
                _check_key("State", request.key)
            state.put(connection, request)
        case requests.PutPrompt():
            prompts.put(connection, request.task, request.prompt)
        case requests.GetResponse():
            if request.otherwise:
                prompts.respond(connection, request.task, request.otherwise)
            return prompts.response_to(connection, request.task)
        case requests.FindUnanswered():
            return [each.task for each in prompts.still_open(connection)]
        case requests.GetPinnedRules():
            return dags.pinned_rules(connection, request.dag_id)
        case requests.GetSource():
            return _source_of(connection, request.dag_id)
        case requests.GetCode():
            return dags.code_of(connection, storable(request.dag_id))
        case requests.GetProblems():
            file = files.get(connection, request.path)
            return file.problems if file and file.digest == request.digest else []
        case requests.StillRead():
            return _still_read(connection, request)
        case _:
            raise RequestFailed(f"{type(request).__name__} can be asked only from a running task.")
    return None


def _source_of(connection: Connection, dag_id: str) -> bytes:
    try:
        return dags.last_good_source(connection, storable(dag_id))
    except sa.exc.NoResultFound:
        raise RequestFailed(f"No file of DAG {dag_id!r} is stored.") from None


def _still_read(connection: Connection, request: requests.StillRead) -> bool:
    readings = request.readings.items()
    try:
        return all(vault.read(connection, kind, list(old)) == old for kind, old in readings)
    except (KeyError, KeyTrouble):  # which the next import will report
        return False


def _set_xcom(connection: Connection, request: requests.SetXCom) -> None:
    _check_key("XCom", request.key)
    if not (run := runs.named(connection, request.dag_id, request.run_id)):
        raise RequestFailed(f"DAG {request.dag_id!r} has no run {request.run_id!r} to hold XComs.")
    task = run.id, request.task_id, request.map_index
    if request.value is None:
        xcoms.delete(connection, task, request.key)
    else:
        xcoms.put(connection, task, {request.key: request.value})

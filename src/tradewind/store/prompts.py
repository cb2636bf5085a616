"""The questions that tasks have put to people. A task has at most one, which is answered once."""

from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.prompts import Prompt, Response
from tradewind.model.records import TaskKey
from tradewind.model.states import TaskState
from tradewind.store.rows import TASK_KEY, columns_of
from tradewind.store.tables import prompt, run, task
from tradewind.store.upsert import upsert

_OF_ITS_TASK = sa.and_(*(task.c[name] == prompt.c[name] for name in TASK_KEY))
_WAITING = (TaskState.QUEUED, TaskState.RUNNING, TaskState.DEFERRED)


class OpenPrompt(NamedTuple):
    dag_id: str
    run_id: str
    task: TaskKey
    prompt: Prompt


class Asked(NamedTuple):
    dag_id: str
    run_id: str
    run_after: datetime
    task: TaskKey
    state: str | None
    at: datetime
    prompt: Prompt
    response: Response | None


def put(connection: Connection, asker: TaskKey, asked: Prompt) -> None:
    row = {"prompt": msgspec.json.encode(asked), "asked_at": datetime.now(UTC), "response": None}
    upsert(connection, prompt, [columns_of(asker) | row])


def respond(connection: Connection, asker: TaskKey, response: Response) -> bool:
    """False if it has been answered already."""
    unanswered = prompt.update().filter_by(**columns_of(asker), response=None)
    return (
        connection.execute(unanswered.values(response=msgspec.json.encode(response))).rowcount > 0
    )


def response_to(connection: Connection, asker: TaskKey) -> Response | None:
    stored = connection.scalar(sa.select(prompt.c.response).filter_by(**columns_of(asker)))
    return msgspec.json.decode(stored, type=Response) if stored else None


def still_open(connection: Connection) -> list[OpenPrompt]:
    query = (
        sa.select(run.c.dag_id, run.c.run_id, *prompt.c[TASK_KEY], prompt.c.prompt)
        .join(run, run.c.id == prompt.c.run)
        .join(task, _OF_ITS_TASK)
        .where(prompt.c.response.is_(None), task.c.state.in_(_WAITING))
        .order_by(*prompt.c[TASK_KEY])
    )
    return [
        OpenPrompt(row[0], row[1], tuple(row[2:5]), msgspec.json.decode(row[5], type=Prompt))
        for row in connection.execute(query)
    ]


def listed(connection: Connection, **which: object) -> list[Asked]:
    """Answered or not. `which` are columns of their runs."""
    query = (
        sa.select(run.c.dag_id, run.c.run_id, run.c.run_after, task.c.state, prompt)
        .select_from(prompt.join(run, run.c.id == prompt.c.run))
        .join(task, _OF_ITS_TASK)
        .where(*(run.c[name] == value for name, value in which.items()))
        .order_by(*prompt.c[TASK_KEY])
    )
    return [
        Asked(
            *(row.dag_id, row.run_id, row.run_after, (row.run, row.task_id, row.map_index)),
            *(row.state, row.asked_at, msgspec.json.decode(row.prompt, type=Prompt)),
            row.response and msgspec.json.decode(row.response, type=Response),
        )
        for row in connection.execute(query)
    ]

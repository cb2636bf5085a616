"""The values that a task keeps across its tries, and that tasks keep with an asset."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.protocol.requests import GetState, SetState, StateOwner
from tradewind.store.tables import state
from tradewind.store.upsert import upsert


def get(connection: Connection, request: GetState) -> bytes | None:
    is_live = state.c.expires.is_(None) | (state.c.expires > datetime.now(UTC))
    query = sa.select(state.c.value).filter_by(**_columns(request.owner), key=request.key)
    value: bytes | None = connection.scalar(query.where(is_live))
    return value


def put(connection: Connection, request: SetState) -> None:
    which = _columns(request.owner) | ({} if request.key is None else {"key": request.key})
    if request.value is None:
        connection.execute(state.delete().filter_by(**which))
    else:
        upsert(connection, state, [which | {"value": request.value, "expires": request.expires}])


def forget_expired(connection: Connection) -> None:
    connection.execute(state.delete().where(state.c.expires <= datetime.now(UTC)))


def _columns(owner: StateOwner) -> dict[str, object]:
    return {"run": owner.run, "owner": owner.name, "map_index": owner.map_index}

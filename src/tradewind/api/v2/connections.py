"""Connections."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends
from pydantic import Field

from tradewind.api.fields import Body, Mask, Team, Text
from tradewind.api.filters import Sieve, fields, search
from tradewind.api.replies import Reply, of_user
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2 import bulk
from tradewind.api.v2.common import V2
from tradewind.config import settings
from tradewind.model.access import Right
from tradewind.model.errors import Forbidden, TradewindError
from tradewind.model.query import Query
from tradewind.operations import connections
from tradewind.operations.browsing import secrets
from tradewind.operations.browsing.view import View

_ONE = "/connections/{connection_id:path}"

routes = Routes(V2, "Connections")

_CONNECTIONS = Sieve(
    search("connection_id", "conn_id"),
    orders=fields(
        *("conn_id", "conn_type", "description", "host", "port"),
        connection_id="conn_id",
        id="conn_id",
        team_name=None,
    ),
    usual_order=["conn_id"],
)


class ConnectionBody(Body):
    connection_id: Text
    conn_type: Text
    description: str | None = None
    host: str | None = None
    login: str | None = None
    database_schema: str | None = Field(None, alias="schema")
    port: Annotated[int, Field(ge=0, le=65535)] | None = None
    password: str | None = None
    extra: str | None = None
    team_name: Team = None

    def fields(self, mask: Sequence[str] | None = None) -> dict[str, Any]:
        changes = self.changes(mask).items()
        # As on Airflow, a password that is null is one that is not given.
        left_out = {"connection_id", "team_name", *["password"] * (self.password is None)}
        return {name: value for name, value in changes if name not in left_out}


class Connection(Reply, kw_only=True):
    connection_id: str
    conn_type: str
    description: str | None
    host: str | None
    login: str | None
    schema: str | None
    port: int | None
    password: str | None
    extra: str | None
    team_name: None = None


class Connections(Reply):
    connections: list[Connection]
    total_entries: int


class ConnectionTest(Reply):
    status: bool
    message: str


@routes.get("/connections", Right.CONFIGURE)
def get_connections(view: Seen, query: Annotated[Query, Depends(_CONNECTIONS)]) -> Connections:
    found = secrets.connections(view, query)
    return Connections(
        connections=list(map(_connection_of, found.items)), total_entries=found.total
    )


@routes.get(_ONE, Right.CONFIGURE)
def get_connection(view: Seen, connection_id: str) -> Connection:
    """The password, and what is named like a secret in `extra`, come back as `***`."""
    return _connection_of(secrets.connection(view, connection_id))


@routes.post("/connections", Right.CONFIGURE, status=HTTPStatus.CREATED)
def post_connection(view: Seen, body: ConnectionBody) -> Connection:
    connections.add(view.database, connections.described(body.connection_id, body.fields()))
    return get_connection(view, body.connection_id)


@routes.patch(_ONE, Right.CONFIGURE)
def patch_connection(
    view: Seen, connection_id: str, body: ConnectionBody, update_mask: Mask = None
) -> Connection:
    """A `***` that is sent back keeps its secret, as does a null password. `""` removes that."""
    if body.connection_id != connection_id:
        raise TradewindError("The id in the body is not that in the path. An id cannot change.")
    _Connections(view).update(body, update_mask)
    return get_connection(view, connection_id)


@routes.delete(_ONE, Right.CONFIGURE)
def delete_connection(view: Seen, connection_id: str) -> None:
    connections.delete(view.database, connection_id)


@routes.patch("/connections", Right.CONFIGURE)
def bulk_connections(view: Seen, body: bulk.Bulk[ConnectionBody]) -> bulk.Outcomes:
    return bulk.carry_out(body, _Connections(view))


@routes.post("/connections/test", Right.CONFIGURE)
def test_connection(view: Seen, body: ConnectionBody) -> ConnectionTest:
    """Nothing is stored. What is left out is taken from the stored Connection of that id."""
    if settings.TEST_CONNECTION.get() != "Enabled":
        raise Forbidden(
            f"Testing is off. Set {settings.TEST_CONNECTION} to Enabled, or use "
            "`tradewind connections test`."
        )
    if _Connections(view).exists(body):
        draft = secrets.changed_connection(view, body.connection_id, body.fields())
    else:
        draft = connections.described(body.connection_id, body.fields())
    try:
        connections.test_unstored(draft)
    except TradewindError as error:
        return ConnectionTest(status=False, message=of_user(str(error)))
    return ConnectionTest(status=True, message="The Connection works.")


@routes.post("/connections/defaults", Right.CONFIGURE, status=HTTPStatus.NO_CONTENT)
def create_default_connections(view: Seen) -> None:
    connections.create_defaults(view.database)


class _Connections:
    def __init__(self, view: View) -> None:
        self._view = view

    def name_of(self, entity: ConnectionBody | str) -> str:
        return entity if isinstance(entity, str) else entity.connection_id

    def exists(self, entity: ConnectionBody | str) -> bool:
        return secrets.is_stored(self._view, "Connection", self.name_of(entity))

    def put(self, entity: ConnectionBody) -> None:
        if self.exists(entity):
            whole = entity.model_dump(by_alias=True) | {"password": entity.password or ""}
            self.update(ConnectionBody.model_validate(whole), None)
        else:
            post_connection(self._view, entity)

    def update(self, entity: ConnectionBody, mask: Sequence[str] | None) -> None:
        changed = secrets.changed_connection(self._view, entity.connection_id, entity.fields(mask))
        connections.put(self._view.database, changed)

    def delete(self, entity: ConnectionBody | str) -> None:
        connections.delete(self._view.database, self.name_of(entity))


def _connection_of(shown: secrets.Fields) -> Connection:
    fields = of_user(shown)
    return Connection(connection_id=fields.pop("conn_id"), **fields)

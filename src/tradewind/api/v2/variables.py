"""Variables."""

import json
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends

from tradewind.api.fields import Body, Mask, Team, Text
from tradewind.api.filters import Sieve, fields, search
from tradewind.api.replies import Reply, of_user
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2 import bulk
from tradewind.api.v2.common import V2
from tradewind.model.access import Right
from tradewind.model.errors import TradewindError
from tradewind.model.query import Query
from tradewind.operations import variables
from tradewind.operations.browsing import secrets
from tradewind.operations.browsing.view import View

_ONE = "/variables/{variable_key:path}"

routes = Routes(V2, "Variables")

# Not by value, as the order would tell of those that are masked.
_VARIABLES = Sieve(
    search("variable_key", "key"),
    orders=fields("key", "description", id="key", is_encrypted=None, team_name=None),
    usual_order=["key"],
)


class VariableBody(Body):
    key: Text
    value: Any
    description: Text | None = None
    team_name: Team = None

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, indent=2)


class Variable(Reply, kw_only=True):
    key: str
    value: str
    description: str | None
    is_encrypted: bool = True
    team_name: None = None


class Variables(Reply):
    variables: list[Variable]
    total_entries: int


@routes.get("/variables", Right.CONFIGURE)
def get_variables(view: Seen, query: Annotated[Query, Depends(_VARIABLES)]) -> Variables:
    found = secrets.variables(view, query)
    return Variables(variables=list(map(_variable_of, found.items)), total_entries=found.total)


@routes.get(_ONE, Right.CONFIGURE)
def get_variable(view: Seen, variable_key: str) -> Variable:
    """What is named like a secret comes back as `***`."""
    return _variable_of(secrets.variable(view, variable_key))


@routes.post("/variables", Right.CONFIGURE, status=HTTPStatus.CREATED)
def post_variable(view: Seen, body: VariableBody) -> Variable:
    variables.add(view.database, body.key, body.text, body.description)
    return get_variable(view, body.key)


@routes.patch(_ONE, Right.CONFIGURE)
def patch_variable(
    view: Seen, variable_key: str, body: VariableBody, update_mask: Mask = None
) -> Variable:
    """A `***` that is sent back keeps the secret that it stands for."""
    if body.key != variable_key:
        raise TradewindError("The key in the body is not that in the path. A key cannot change.")
    _Variables(view).update(body, update_mask)
    return get_variable(view, variable_key)


@routes.delete(_ONE, Right.CONFIGURE)
def delete_variable(view: Seen, variable_key: str) -> None:
    variables.delete(view.database, variable_key)


@routes.patch("/variables", Right.CONFIGURE)
def bulk_variables(view: Seen, body: bulk.Bulk[VariableBody]) -> bulk.Outcomes:
    return bulk.carry_out(body, _Variables(view))


class _Variables:
    def __init__(self, view: View) -> None:
        self._view = view

    def name_of(self, entity: VariableBody | str) -> str:
        return entity if isinstance(entity, str) else entity.key

    def exists(self, entity: VariableBody | str) -> bool:
        return secrets.is_stored(self._view, "Variable", self.name_of(entity))

    def put(self, entity: VariableBody) -> None:
        if self.exists(entity):
            changes = {"value": entity.text, "description": entity.description}
            secrets.change_variable(self._view, entity.key, changes)
        else:
            variables.add(self._view.database, entity.key, entity.text, entity.description)

    def update(self, entity: VariableBody, mask: Sequence[str] | None) -> None:
        changes = entity.changes(mask)
        changes |= {"value": entity.text} if "value" in changes else {}
        secrets.change_variable(self._view, entity.key, changes)

    def delete(self, entity: VariableBody | str) -> None:
        variables.delete(self._view.database, self.name_of(entity))


def _variable_of(shown: secrets.ShownVariable) -> Variable:
    return Variable(key=shown.key, value=of_user(shown.value), description=shown.description)

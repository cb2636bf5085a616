"""Variables, Connections and pools."""

from dataclasses import replace
from typing import Annotated

from fastapi import Response
from pydantic import Field

from tradewind.api.fields import Body, Text, Whole
from tradewind.api.routing import Routes, Seen
from tradewind.model.access import Right
from tradewind.model.query import Query, Test
from tradewind.model.records import Pool
from tradewind.operations import connections, pools, variables
from tradewind.operations.browsing import resources, secrets
from tradewind.web.pages import Done, Paged, Reading, done

routes = Routes("", "Pages")


class Named(Body):
    name: Text


class Form(Named):
    is_new: bool = False
    description: Text = ""


class VariableForm(Form):
    value: str = ""


class ConnectionForm(Form):
    conn_type: Text
    host: str | None = None
    port: Annotated[int, Field(ge=0, le=65535)] | None = None
    login: str | None = None
    password: str | None = None
    database_schema: str | None = Field(None, alias="schema")
    extra: str | None = None


class PoolForm(Form):
    slots: Whole
    include_deferred: bool = False


@routes.get("/variables", Right.CONFIGURE)
def show_variables(reader: Reading, query: Paged, find: Text = "") -> Response:
    found = secrets.variables(reader.view, _by_name(query, "key", find))
    return reader.render("admin/variables", found=found, offset=query.offset, find=find)


@routes.get("/variables/edit", Right.CONFIGURE)
def show_variable_form(reader: Reading, name: Text | None = None) -> Response:
    return reader.render(
        "forms/variable", old=secrets.variable(reader.view, name) if name else None
    )


@routes.post("/variables/edit", Right.CONFIGURE)
def save_variable(view: Seen, form: VariableForm) -> Done:
    if form.is_new:
        variables.add(view.database, form.name.strip(), form.value, form.description or None)
    else:
        secrets.change_variable(
            view, form.name, {"value": form.value, "description": form.description or None}
        )
    return done(f"Saved {form.name}.")


@routes.post("/variables/delete", Right.CONFIGURE)
def remove_variable(view: Seen, form: Named) -> Done:
    variables.delete(view.database, form.name)
    return done(f"Deleted {form.name}.")


@routes.get("/connections", Right.CONFIGURE)
def show_connections(reader: Reading, query: Paged, find: Text = "") -> Response:
    found = secrets.connections(reader.view, _by_name(query, "conn_id", find))
    return reader.render("admin/connections", found=found, offset=query.offset, find=find)


@routes.get("/connections/edit", Right.CONFIGURE)
def show_connection_form(reader: Reading, name: Text | None = None) -> Response:
    return reader.render(
        "forms/connection", old=secrets.connection(reader.view, name) if name else {}
    )


@routes.post("/connections/edit", Right.CONFIGURE)
def save_connection(view: Seen, form: ConnectionForm) -> Done:
    fields = form.model_dump(by_alias=True, exclude={"name", "is_new"})
    fields["description"] = form.description or None
    if form.is_new:
        connections.add(view.database, connections.described(form.name.strip(), fields))
    else:
        connections.put(view.database, secrets.changed_connection(view, form.name, fields))
    return done(f"Saved {form.name}.")


@routes.post("/connections/delete", Right.CONFIGURE)
def remove_connection(view: Seen, form: Named) -> Done:
    connections.delete(view.database, form.name)
    return done(f"Deleted {form.name}.")


@routes.get("/pools", Right.OBSERVE)
def show_pools(reader: Reading, query: Paged, find: Text = "") -> Response:
    found = resources.pools(reader.view, _by_name(query, "name", find))
    return reader.render("admin/pools", found=found, offset=query.offset, find=find)


@routes.get("/pools/edit", Right.CONFIGURE)
def show_pool_form(reader: Reading, name: Text | None = None) -> Response:
    return reader.render("forms/pool", old=pools.find(reader.view.database, name) if name else None)


@routes.post("/pools/edit", Right.CONFIGURE)
def save_pool(view: Seen, form: PoolForm) -> Done:
    name = form.name.strip() if form.is_new else form.name
    store = pools.add if form.is_new else pools.put
    store(view.database, Pool(name, form.slots, form.description, form.include_deferred))
    return done(f"Saved {name}.")


@routes.post("/pools/delete", Right.CONFIGURE)
def remove_pool(view: Seen, form: Named) -> Done:
    pools.delete(view.database, form.name)
    return done(f"Deleted {form.name}.")


def _by_name(query: Query, field: str, find: str) -> Query:
    return replace(query, order=(field,)).where(field, Test.CONTAINS, [find.strip()])

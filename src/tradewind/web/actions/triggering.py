"""Triggering, pausing and unpausing a DAG."""

from typing import Any

from fastapi import Response
from pydantic import Field

from tradewind.api.fields import Body, Note, Text
from tradewind.api.replies import of_stored
from tradewind.api.routing import Routes, Seen
from tradewind.model.access import Right
from tradewind.operations import dags, inputs, pausing, triggering
from tradewind.operations.browsing import runs
from tradewind.web import links, params
from tradewind.web.links import DAG
from tradewind.web.pages import Done, Reading, done

routes = Routes("", "Pages")


class TriggerForm(Body):
    params: dict[str, Any] = Field(default_factory=dict)
    as_json: list[str] = Field(default_factory=list)
    conf: str = "{}"
    logical_date: Text = ""
    run_id: Text = ""
    note: Note = ""
    unpause: bool = False


class PauseForm(Body):
    drain: bool = False


class UnpauseForm(Body):
    from_next_tick: bool = False


@routes.get(DAG + "/trigger", Right.TRIGGER)
def show_trigger_form(reader: Reading, dag_id: str, like: Text | None = None) -> Response:
    """`like` names a run whose conf is to be filled in."""
    view, spec = reader.view, reader.view.dag(dag_id).spec
    dag = dags.find(view.database, dag_id)
    conf = of_stored(runs.find(view, dag_id, like).conf) if like else {}
    fields = params.fields_of(spec.params, conf, reader.request.query_params)
    return reader.render(
        "forms/trigger",
        spec=spec,
        fields=fields,
        rest={name: value for name, value in conf.items() if name not in {f.name for f in fields}},
        backlog=pausing.backlog(view.database, dag) if dag.record.is_paused else None,
    )


@routes.post(DAG + "/trigger", Right.TRIGGER)
def trigger(reader: Reading, dag_id: str, form: TriggerForm) -> Done:
    view, spec = reader.view, reader.view.dag(dag_id).spec
    conf = params.values_of(spec.params, form.params, reader.clock.read, form.as_json)
    conf |= inputs.json_object(form.conf, "The further conf")
    date = reader.clock.read(form.logical_date) if form.logical_date.strip() else None
    if form.unpause:
        view.demand(Right.EDIT, dag_id)
    run = triggering.trigger(
        view.database, dag_id, conf=conf, logical_date=date, run_id=form.run_id.strip() or None
    )
    if form.note:
        runs.set_note(view, run, form.note)
    if form.unpause:  # only now, so that a refused form changes nothing
        pausing.unpause(view.database, [dags.find(view.database, dag_id)])
    answer = done(f"Triggered {view.display_name(dag_id)}.", links.run(run))
    answer.warnings = [
        text for text in answer.warnings if not (form.unpause and "is paused" in text)
    ]
    return answer


@routes.get(DAG + "/pause", Right.EDIT)
def show_pause_form(reader: Reading, dag_id: str) -> Response:
    reader.view.dag(dag_id)
    return reader.render(
        "forms/pause", dag_id=dag_id, running=pausing.running(reader.view.database, dag_id)
    )


@routes.post(DAG + "/pause", Right.EDIT)
def pause(view: Seen, dag_id: str, form: PauseForm) -> Done:
    view.dag(dag_id)
    pausing.pause(view.database, [dag_id], drains=form.drain)
    return done(f"Paused {view.display_name(dag_id)}.")


@routes.get(DAG + "/unpause", Right.EDIT)
def show_unpause_form(reader: Reading, dag_id: str) -> Response:
    database = reader.view.database
    return reader.render(
        "forms/unpause",
        dag_id=dag_id,
        backlog=pausing.backlog(database, dags.find(database, dag_id)),
    )


@routes.post(DAG + "/unpause", Right.EDIT)
def unpause(view: Seen, dag_id: str, form: UnpauseForm) -> Done:
    pausing.unpause(
        view.database, [dags.find(view.database, dag_id)], from_next_tick=form.from_next_tick
    )
    return done(f"Unpaused {view.display_name(dag_id)}.")

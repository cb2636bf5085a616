"""Clearing and marking, each after a look at what it would touch; notes; deleting a run."""

from typing import Literal

from fastapi import Response

from tradewind.api.fields import Body, Count, Note, Text, Whole
from tradewind.api.routing import Routes, Seen
from tradewind.model.access import Right
from tradewind.model.errors import Clash, Forbidden
from tradewind.model.query import Query
from tradewind.model.records import UNMAPPED, RunRecord
from tradewind.model.selection import Only
from tradewind.model.states import RunState, TaskState
from tradewind.operations import deleting, repairs
from tradewind.operations.browsing import instances, repairing, runs
from tradewind.operations.browsing.instances import Place
from tradewind.operations.browsing.view import View
from tradewind.operations.choosing import Choice
from tradewind.operations.repairs import Plan
from tradewind.timetables.words import counted
from tradewind.web import links
from tradewind.web.links import RUN
from tradewind.web.pages import Done, Reader, Reading, done

_MOST_SHOWN = 200

routes = Routes(RUN, "Pages")


class Subject(Body):
    """A task of the run or, without one, the run."""

    task_id: Text | None = None
    map_index: Whole | None = None


class RepairForm(Subject):
    upstream: bool = False
    downstream: bool = False
    past: bool = False
    future: bool = False
    note: Note = ""
    shown: Count | None = None  # how much its preview touched
    shown_to_stop: bool = False

    def within_its_preview(self, plan: Plan) -> Plan:
        """Not task for task, or a busy run could never be stopped."""
        if self.shown is None:
            return plan
        if len(plan.touches) > self.shown or (_stops(plan) and not self.shown_to_stop):
            raise Clash(
                "Since the preview, this has come to touch more tasks, or to stop one. "
                "Nothing was changed. Look at the new preview, and send it again."
            )
        return plan

    def choice(self, only: Only | None = None, *, with_teardowns: bool = False) -> Choice:
        return Choice(
            task_ids=() if self.task_id is None else (self.task_id,),
            map_indexes=() if self.map_index is None else (self.map_index,),
            upstream=self.upstream,
            downstream=self.downstream,
            with_teardowns=with_teardowns,
            only=only,
        )


class ClearForm(RepairForm):
    only_failed: bool = False
    on_latest: bool | None = None


class MarkForm(RepairForm):
    state: Literal["success", "failed"] = "success"


class NoteForm(Subject):
    note: Note = ""


@routes.get("/clear", Right.EDIT)
def show_clear_form(
    reader: Reading,
    dag_id: str,
    dag_run_id: str,
    task_id: Text | None = None,
    map_index: Whole | None = None,
) -> Response:
    run = runs.find(reader.view, dag_id, dag_run_id)
    only_failed = task_id is None and run.state is RunState.FAILED
    form = ClearForm(
        task_id=task_id,
        map_index=map_index,
        downstream=task_id is not None,
        only_failed=only_failed,
    )
    try:
        plan = _clearing(reader.view, run, form)
    except Forbidden as error:  # by a marker downstream, which the form lets one leave out
        return _show(reader, "forms/clear", run, form, Plan(), str(error))
    return _show(reader, "forms/clear", run, form, plan)


@routes.post("/clear/preview", Right.EDIT)
def preview_clear(reader: Reading, dag_id: str, dag_run_id: str, form: ClearForm) -> Response:
    run = runs.find(reader.view, dag_id, dag_run_id)
    return _show(reader, "forms/touches", run, form, _clearing(reader.view, run, form))


@routes.post("/clear", Right.EDIT)
def clear(view: Seen, dag_id: str, dag_run_id: str, form: ClearForm) -> Done:
    run = runs.find(view, dag_id, dag_run_id)
    repairing.carry_out(view, plan := form.within_its_preview(_clearing(view, run, form)))
    if form.note:
        _set_note(view, run, form, form.note)
    return done(f"Cleared {counted(len(plan.tasks('cleared')), 'task')}.")


@routes.get("/mark", Right.EDIT)
def show_mark_form(
    reader: Reading,
    dag_id: str,
    dag_run_id: str,
    task_id: Text | None = None,
    map_index: Whole | None = None,
) -> Response:
    run = runs.find(reader.view, dag_id, dag_run_id)
    form = MarkForm(task_id=task_id, map_index=map_index)
    return _show(reader, "forms/mark", run, form, _marking(reader.view, run, form))


@routes.post("/mark/preview", Right.EDIT)
def preview_mark(reader: Reading, dag_id: str, dag_run_id: str, form: MarkForm) -> Response:
    run = runs.find(reader.view, dag_id, dag_run_id)
    return _show(reader, "forms/touches", run, form, _marking(reader.view, run, form))


@routes.post("/mark", Right.EDIT)
def mark(view: Seen, dag_id: str, dag_run_id: str, form: MarkForm) -> Done:
    run = runs.find(view, dag_id, dag_run_id)
    repairing.carry_out(view, form.within_its_preview(_marking(view, run, form)))
    if form.note:
        _set_note(view, run, form, form.note)
    return done(f"Marked {form.task_id or 'the run'} {form.state}.")


@routes.get("/note", Right.EDIT)
def show_note_form(
    reader: Reading,
    dag_id: str,
    dag_run_id: str,
    task_id: Text | None = None,
    map_index: Whole = UNMAPPED,
) -> Response:
    run = runs.get(reader.view, dag_id, dag_run_id)
    noted = (
        instances.get(reader.view, Place(dag_id, dag_run_id, task_id, map_index))
        if task_id
        else run
    )
    form = NoteForm(
        task_id=task_id, map_index=map_index if task_id else None, note=(noted.note or "")[:1000]
    )
    return reader.render("forms/note", run=run, form=form)


@routes.post("/note", Right.EDIT)
def set_note(view: Seen, dag_id: str, dag_run_id: str, form: NoteForm) -> Done:
    _set_note(view, runs.find(view, dag_id, dag_run_id), form, form.note)
    return done("Saved the note.")


@routes.post("/delete", Right.DELETE_RUNS)
def delete_run(view: Seen, dag_id: str, dag_run_id: str) -> Done:
    deleting.delete_run(view.database, runs.find(view, dag_id, dag_run_id))
    return done(f"Deleted {dag_run_id}.", links.dag(dag_id))


def _clearing(view: View, run: RunRecord, form: ClearForm) -> Plan:
    chosen = repairing.runs_around(view, run, past=form.past, future=form.future)
    only = Only.FAILED if form.only_failed else None
    return repairing.plan_clear(
        view,
        chosen,
        form.choice(only, with_teardowns=form.upstream or form.downstream),
        on_latest=form.on_latest,
    )


def _marking(view: View, run: RunRecord, form: MarkForm) -> Plan:
    chosen = repairing.runs_around(view, run, past=form.past, future=form.future)
    if form.task_id is not None:
        return repairing.plan_mark(view, run, chosen, form.choice(), TaskState(form.state))
    return sum(
        (repairs.plan_mark_run(view.database, each, RunState(form.state)) for each in chosen),
        Plan(),
    )


def _set_note(view: View, run: RunRecord, subject: Subject, text: str) -> None:
    if subject.task_id is None:
        runs.set_note(view, run, text)
        return
    its = Query().having(task_id=subject.task_id, map_index=subject.map_index)
    instances.set_notes(
        view, [each.key for each in instances.page(view, run.dag_id, run.run_id, its).items], text
    )


def _stops(plan: Plan) -> bool:
    return any(touch.task and touch.task.attempt is not None for touch in plan.touches)


def _show(
    reader: Reader, template: str, run: RunRecord, form: RepairForm, plan: Plan, fault: str = ""
) -> Response:
    return reader.render(
        template,
        run=run,
        form=form,
        plan=plan,
        fault=fault,
        stops=_stops(plan),
        most=_MOST_SHOWN,
        other_runs={touch.run.id for touch in plan.touches} - {run.id},
    )

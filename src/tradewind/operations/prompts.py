"""The questions that tasks have put to people, and answering them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from tradewind.model.errors import TradewindError
from tradewind.model.prompts import Person, Prompt, Response
from tradewind.model.records import TaskRecord
from tradewind.sdk.params import faults_in
from tradewind.store import prompts
from tradewind.store.database import Database
from tradewind.store.prompts import OpenPrompt


def listed(database: Database) -> list[OpenPrompt]:
    with database.read() as connection:
        return prompts.still_open(connection)


def answer(
    database: Database, task: TaskRecord, chosen: Sequence[str], params: dict[str, Any], by: str
) -> Response:
    closed = TradewindError(
        f"Task {task.task_id!r} is not waiting for an answer. See `tradewind prompts list`."
    )
    if not (prompt := next((p.prompt for p in listed(database) if p.task == task.key), None)):
        raise closed
    if prompt.assigned and not any(by in (each.id, each.name) for each in prompt.assigned):
        names = " or ".join(person.name for person in prompt.assigned)
        raise TradewindError(f"Only {names} may answer this, and you are {by}.")
    options = tuple(dict.fromkeys(_as_offered(prompt, each) for each in chosen))
    if not options and len(prompt.options) > 1:  # not the defaults: an answer cannot be taken back
        raise TradewindError(f"Give --choose, with one of: {', '.join(prompt.options)}.")
    options = options or prompt.options
    if fault := prompt.fault_in(options):
        raise TradewindError(fault)
    filled_in = json.dumps(_filled_in(prompt, params))
    response = Response(options=options, params=filled_in, by=Person(by, by), at=datetime.now(UTC))
    if not database.transact(lambda connection: prompts.respond(connection, task.key, response)):
        raise closed
    return response


def _as_offered(prompt: Prompt, typed: str) -> str:
    alike = [each for each in prompt.options if each.strip().lower() == typed.strip().lower()]
    return alike[0] if len(alike) == 1 else typed


def _filled_in(prompt: Prompt, given: dict[str, Any]) -> dict[str, Any]:
    form = json.loads(prompt.params)
    if strays := given.keys() - form.keys():
        fields = ", ".join(form) or "none"
        raise TradewindError(f"The form has no field {min(strays)!r}. Its fields are: {fields}.")
    if faults := faults_in(prompt.params, given):
        raise TradewindError(f"The form is not filled in as it must be: {faults}. See --params.")
    return {name: given.get(name, field.get("value")) for name, field in form.items()}

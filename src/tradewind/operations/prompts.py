"""The questions that tasks have put to people, and answering them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from tradewind.model.errors import Clash, Forbidden, TradewindError
from tradewind.model.prompts import Person, Prompt, Response
from tradewind.model.records import TaskRecord
from tradewind.operations import audit, callers
from tradewind.sdk.params import faults_in
from tradewind.store import prompts
from tradewind.store.database import Database
from tradewind.store.prompts import OpenPrompt


def listed(database: Database) -> list[OpenPrompt]:
    with database.read() as connection:
        return prompts.still_open(connection)


def answer(
    database: Database, task: TaskRecord, chosen: Sequence[str], params: dict[str, Any]
) -> Response:
    closed = Clash(
        f"Task {task.task_id!r} is not waiting for an answer. See `tradewind prompts list`."
    )
    if not (asked := next((each for each in listed(database) if each.task == task.key), None)):
        raise closed
    prompt, by = asked.prompt, callers.name()
    assigned = {name.casefold() for each in prompt.assigned for name in (each.id, each.name)}
    if assigned and by.casefold() not in assigned:
        names = " or ".join(person.name for person in prompt.assigned)
        raise Forbidden(f"Only {names} may answer this, and you are {by}.")
    options = tuple(dict.fromkeys(_as_offered(prompt, each) for each in chosen))
    if not options and len(prompt.options) > 1:  # not the defaults: an answer cannot be taken back
        raise TradewindError(f"Give --choose, with one of: {', '.join(prompt.options)}.")
    options = options or prompt.options
    if fault := prompt.fault_in(options):
        raise TradewindError(fault)
    filled_in = json.dumps(_filled_in(prompt, params))
    response = Response(options=options, params=filled_in, by=Person(by, by), at=datetime.now(UTC))

    def store(connection: Connection) -> None:
        if not prompts.respond(connection, task.key, response):
            raise closed
        about = asked.dag_id, asked.run_id, task.task_id
        audit.note(connection, "answer_prompt", ", ".join(options), *about)

    database.transact(store)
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

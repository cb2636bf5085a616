"""The process in which the user's mail templates or backend run. Run with `python -m`."""

import os
import sys
from functools import partial
from pathlib import Path

import msgspec
from markupsafe import Markup
from msgspec.structs import replace

from tradewind import loader
from tradewind.alerts.user_code import Mail, Render, Send
from tradewind.bundles.folders import await_folder
from tradewind.config import settings
from tradewind.loader import outside, places
from tradewind.model.alerts import Alert, AlertKind
from tradewind.model.records import RunRecord
from tradewind.model.states import CallbackKind
from tradewind.model.text import storable
from tradewind.processes.kernel import die_with_parent
from tradewind.protocol.launch import Launch
from tradewind.sdk import tracebacks
from tradewind.sdk.context import Context, set_current_context
from tradewind.sdk.execution.callbacks import context_of_task
from tradewind.sdk.mail.sending import send_email
from tradewind.store import dags, requests, revisions, runs
from tradewind.store.database import Database
from tradewind.store.schema import open_database


def main() -> None:
    die_with_parent()
    order = msgspec.json.decode(sys.stdin.buffer.read(), type=Render | Send)
    with os.fdopen(os.dup(1), "wb") as report:
        os.dup2(2, 1)  # whatever the user's code prints
        outcome: Mail | str
        try:
            loader.prepare_process()
            outside.settle_in()
            outcome = _render(order) if isinstance(order, Render) else _send(order.mail)
        except (Exception, SystemExit) as error:
            outcome = tracebacks.summary(error)
        report.write(msgspec.json.encode(outcome))
    sys.stdout.flush()
    os._exit(0)  # without waiting for the user's threads


def _send(mail: Mail) -> Mail:
    send_email(mail.to, mail.subject, mail.html, custom_headers=mail.headers)
    return mail


def _render(order: Render) -> Mail:
    mail, alert, context = order.mail, order.alert, _context(order.alert)
    context["exception_html"] = Markup("<br>").join(alert.cause.splitlines())
    context["try_number"], context["max_tries"] = alert.try_number, alert.max_tries
    context["log_tail"] = order.log_tail
    plain = context["dag"].get_template_env(force_sandboxed=True)
    for field, setting, environment in (
        ("subject", settings.SUBJECT_TEMPLATE, plain),
        ("html", settings.CONTENT_TEMPLATE, plain.overlay(autoescape=True)),
    ):
        if path := setting.get():
            source = Path(path).expanduser().read_text(encoding="utf-8")
            with set_current_context(context):
                text = environment.from_string(source).render(context.unevaluated())
            mail = replace(mail, **{field: storable(text)})
    return mail


def _context(alert: Alert) -> Context:
    """The one that the task's callback would get."""
    assert alert.dag_id and alert.run_id and alert.task_id
    with (database := open_database()).read() as connection:
        run = runs.named(connection, alert.dag_id, alert.run_id)
        if not run:
            raise LookupError(f"Run {alert.run_id!r} has been deleted.")
        tasks = runs.tasks_of(connection, run.id, [alert.task_id])
    path, source = _enter_code_of(database, run)
    loaded = loader.load_file(path, source, only=alert.dag_id)
    if alert.dag_id not in loaded.dags:
        raise LookupError(f"{path} did not define {alert.dag_id!r} this time.")
    its_try = alert.map_index, alert.try_number
    started = next((t.start_date for t in tasks if (t.map_index, t.try_number) == its_try), None)
    is_final = alert.kind is AlertKind.TASK_FAILED
    launch = Launch(
        attempt=0,
        fileloc=str(path),
        run=run,
        task_id=alert.task_id,
        map_index=alert.map_index,
        try_number=alert.try_number,
        max_tries=alert.max_tries,
        start_date=started or alert.at,
        callback=CallbackKind.FAILURE if is_final else CallbackKind.RETRY,
        cause=alert.cause,
    )
    context = context_of_task(loaded.dags[alert.dag_id], launch)
    context["ti"].end_date = alert.at
    return context


def _enter_code_of(database: Database, run: RunRecord) -> tuple[Path, bytes]:
    with database.read() as connection:
        path = Path(dags.file_of(connection, run.dag_id))
        source = dags.last_good_source(connection, run.dag_id)
        pinned = revisions.spec_of(connection, run)
        provenance = pinned.provenance if pinned else dags.provenance_of(connection, run.dag_id)
    if not provenance:
        return path, source
    folder = await_folder(provenance, partial(requests.answer, database))
    places.enter(str(folder))
    path = folder / provenance.file
    return path, path.read_bytes() if provenance.commit else source


if __name__ == "__main__":
    main()

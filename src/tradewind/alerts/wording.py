"""What a message says, in plain text, whichever channel carries it."""

import re
import shlex
import socket
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tradewind.archive import reading
from tradewind.archive.stores import StoreError
from tradewind.config import settings
from tradewind.logs import paths
from tradewind.model.alerts import Alert, AlertKind
from tradewind.model.records import UNMAPPED
from tradewind.model.states import RunType
from tradewind.model.text import storable

OF_SLAS = (AlertKind.SLA_AT_RISK, AlertKind.SLA_MISSED)
MOST_LISTED = 50

_TAIL_BYTES = 6000
_CAUSE_IN_A_DIGEST = 160
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

_TITLES = {  # of one, and after the number of several
    AlertKind.TASK_RETRYING: ("Task will be retried", "tasks will be retried"),
    AlertKind.TASK_FAILED: ("Task failed", "tasks failed"),
    AlertKind.RUN_FAILED: ("Run failed", "runs failed"),
    AlertKind.SLA_AT_RISK: ("SLA at risk", "SLAs at risk"),
    AlertKind.SLA_MISSED: ("SLA missed", "SLAs missed"),
    AlertKind.INCIDENT: ("Incident", "incidents"),
    AlertKind.TEST: ("Test alert", "test alerts"),
}


class Try(NamedTuple):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    number: int


class Blocker(NamedTuple):
    """What holds up the work that an SLA alert is about."""

    text: str
    root: str  # the heart of it, in one line
    telling_try: Try | None = None  # whose log may say more


class Notice(NamedTuple):
    id: str
    alerts: Sequence[Alert]  # of one kind, and several in a digest
    title: str
    body: str
    blockers: Mapping[Alert, Blocker]
    tail: str  # of the first alert

    @property
    def text(self) -> str:
        return f"{self.body}\n\n{self.tail}".rstrip()


def notice(message_id: str, alerts: Sequence[Alert], blockers: Mapping[Alert, Blocker]) -> Notice:
    first = alerts[0]
    blocker = blockers.get(first, Blocker("", ""))
    tail, about_tail = _tail(first, blocker.telling_try or _try_of(first))
    parts = [first.cause, storable(blocker.text), "\n".join(_facts(first)), about_tail]
    if len(alerts) > 1:
        overview = "\n".join(_overview(alerts, blockers))
        parts = [overview, f"The first of them: {title([first])}", *parts]
    return Notice(
        message_id, alerts, title(alerts), "\n\n".join(filter(None, parts)), blockers, tail
    )


def title(alerts: Sequence[Alert]) -> str:
    first, (one, several) = alerts[0], _TITLES[alerts[0].kind]
    if len(alerts) == 1:
        about = first.cause.partition(". ")[0] if first.incident else subject_of(first)
        return f"{one}: {about}" if about else one
    dags = {each.dag_id for each in alerts if each.dag_id}
    where = f" in {len(dags):,} DAGs" if len(dags) > 1 else "".join(f" in {name}" for name in dags)
    return f"{len(alerts):,} {several}{where}"


def subject_of(alert: Alert) -> str:
    name = alert.dag_id or ""
    if alert.task_id and alert.kind is not AlertKind.RUN_FAILED:
        name += f".{_instance(alert)}"
    if len(alert.task_ids) > 1:
        name += f" and {len(alert.task_ids) - 1:,} more"
    return f"{name} ({alert.run_id})" if alert.run_id else name


def _instance(of: Alert | Try) -> str:
    return f"{of.task_id}{'' if of.map_index == UNMAPPED else f'[{of.map_index}]'}"


def _try_of(alert: Alert) -> Try | None:
    if not (alert.dag_id and alert.run_id and alert.task_id and alert.try_number):
        return None
    return Try(alert.dag_id, alert.run_id, alert.task_id, alert.map_index, alert.try_number)


def _facts(alert: Alert) -> Iterator[str]:
    is_of_run = alert.kind is AlertKind.RUN_FAILED
    tries = f"{alert.try_number} of {max(alert.max_tries + 1, alert.try_number)}"
    facts = {
        "DAG": alert.dag_id,
        "Run": alert.run_id,
        "Logical date": _moment(alert.logical_date),
        "Task": alert.task_id and len(alert.task_ids) < 2 and _instance(alert),
        "Try": alert.try_number and not is_of_run and tries,
        "Deadline": _moment(alert.deadline),
        "At": _moment(alert.at),
        "More": _command(alert),
    }
    return (f"{name}: {value}" for name, value in facts.items() if value)


def _command(alert: Alert) -> str | None:
    if alert.incident:
        return f"tradewind incidents show {alert.incident}"
    if not (tried := _try_of(alert)):
        return _question(alert)
    words = ["tradewind", "tasks", "logs", tried.dag_id, tried.task_id, tried.run_id]
    if tried.map_index != UNMAPPED:
        words += ["--map-index", str(tried.map_index)]
    return shlex.join([*words, "--try-number", str(tried.number)])


def _question(alert: Alert) -> str | None:
    if not (alert.dag_id and (run := alert.run_id)):
        return None
    if alert.logical_date and run.startswith(f"{RunType.SCHEDULED}__"):
        run = alert.logical_date.isoformat()  # as the run may not exist
    task = alert.task_ids if len(alert.task_ids) == 1 else ()
    return shlex.join(["tradewind", "why", alert.dag_id, run, *task])


def _overview(alerts: Sequence[Alert], blockers: Mapping[Alert, Blocker]) -> Iterator[str]:
    """A line for each task, the rarest first: they are what a storm would hide."""
    groups: dict[str, list[Alert]] = {}
    for each in alerts:
        task_id = None if each.kind is AlertKind.RUN_FAILED else each.task_id
        groups.setdefault(".".join(filter(None, [each.dag_id, task_id])), []).append(each)
    for name, group in sorted(groups.items(), key=lambda item: len(item[1]))[:MOST_LISTED]:
        cause = blocker.root if (blocker := blockers.get(group[0])) else group[0].cause
        cause = storable(" ".join(cause.split()), _CAUSE_IN_A_DIGEST)
        yield f"{name or 'Services'} ({len(group):,}): {cause}"
    if len(groups) > MOST_LISTED:
        yield f"And {len(groups) - MOST_LISTED:,} more."
    yield f"All of them: tradewind alerts list --kind {alerts[0].kind} --limit 0"


def _tail(alert: Alert, tried: Try | None) -> tuple[str, str]:
    """With the line that introduces it, or says why there is none."""
    if not (lines := settings.ALERT_LOG_LINES.get()):
        return "", ""
    if alert.stacks.strip():
        return "\n".join(alert.stacks.splitlines()[-lines:])[-_TAIL_BYTES:], "Its last words:"
    if not tried:
        return "", ""
    subject, its_log = paths.Subject(*tried), "log"
    if tried != _try_of(alert):
        its_log += f" of {_instance(tried)} ({tried.run_id}, try {tried.number})"
    if alert.kind not in OF_SLAS:
        reading.await_end(alert.at)
    try:
        tail = storable(_COLOURS.sub("", reading.tail(subject, lines, _TAIL_BYTES)))
    except OSError as error:
        here = socket.gethostname()
        return "", f"The log cannot be read on {here}: {error.strerror}: {subject.path}"
    except StoreError as error:
        return "", str(error)
    return tail, f"The end of the {its_log}:" if tail else f"The {its_log} is empty."


def _moment(at: datetime | None) -> str | None:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if at else None

"""Having the user's mail templates and mail backend run, each time in a new process."""

import subprocess
import sys
import tempfile

import msgspec
from msgspec import Struct

from tradewind.config import settings
from tradewind.model.alerts import Alert
from tradewind.model.errors import TradewindError
from tradewind.processes.exits import describe_exit

_TIME_TO_RENDER, _TIME_TO_SEND = 20, 35  # together, within a courier's time to send


class Mail(Struct, frozen=True):
    to: tuple[str, ...]
    subject: str
    html: str
    headers: dict[str, str]


class Render(Struct, tag=True):
    mail: Mail
    alert: Alert
    log_tail: str


class Send(Struct, tag=True):
    mail: Mail


def apply_templates(mail: Mail, alert: Alert, log_tail: str) -> Mail:
    return _run(Render(mail, alert, log_tail), "Rendering the [email] templates", _TIME_TO_RENDER)


def hand_to_backend(mail: Mail) -> None:
    _run(Send(mail), f"{settings.EMAIL_BACKEND} {settings.EMAIL_BACKEND.get()}", _TIME_TO_SEND)


def _run(order: Render | Send, what: str, limit: int) -> Mail:
    command = [sys.executable, "-P", "-m", "tradewind.alerts.user_code_process"]
    # Not a pipe, which a process that the user's code has started could hold open.
    with tempfile.TemporaryFile() as report:
        try:
            given = msgspec.json.encode(order)
            done = subprocess.run(command, input=given, stdout=report, timeout=limit)
        except subprocess.TimeoutExpired:
            raise TradewindError(f"{what} took more than {limit} s, and was killed.") from None
        report.seek(0)
        if not (written := report.read()):
            raise TradewindError(f"{what} failed: its process {describe_exit(done.returncode)}.")
    outcome: Mail | str = msgspec.json.decode(written, type=Mail | str)
    if isinstance(outcome, str):
        raise TradewindError(f"{what} failed: {outcome}")
    return outcome

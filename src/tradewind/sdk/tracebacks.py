"""Describing an error to the author of a DAG: their frames, and none of ours."""

import traceback
from pathlib import Path

import jinja2

from tradewind.model.report import MAX_ERROR_LENGTH
from tradewind.model.text import storable
from tradewind.sdk.providers import advice_on_absence

_MACHINERY = (
    f"{Path(__file__).parent.parent}/",
    f"{Path(jinja2.__file__).parent}/",
    "<frozen importlib",
)


def summary(error: BaseException) -> str:
    """`ValueError: its message`, with any notes, safe to store."""
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = "(its message cannot be printed)"
    text = f"{type(error).__name__}: {message}" if message else type(error).__name__
    notes = [*map(str, getattr(error, "__notes__", ())), *filter(None, [advice_on_absence(error)])]
    return storable("\n".join([text, *notes]), MAX_ERROR_LENGTH)


def users_traceback(error: BaseException) -> str:
    described = traceback.TracebackException.from_exception(error, compact=True)
    pending = [described]
    while pending:
        part = pending.pop()
        part.stack[:] = [frame for frame in part.stack if not frame.filename.startswith(_MACHINERY)]
        pending += filter(None, [part.__cause__, part.__context__, *(part.exceptions or ())])
    text = "".join(described.format()).replace("tradewind.sdk.exceptions.", "")
    return storable((text + (advice_on_absence(error) or "")).rstrip())

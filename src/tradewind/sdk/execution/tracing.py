"""Letting a task's code go on with its run's trace. One that makes no span pays nothing."""

import os
from types import ModuleType

from tradewind.processes.imports import after_import
from tradewind.sdk import leftovers

_joined: list[str] = []


def join(traceparent: str) -> None:
    os.environ["TRACEPARENT"] = traceparent  # for the programs that it starts
    os.environ.pop("TRACESTATE", None)  # which would be of whatever started the worker

    _joined.append(traceparent)
    if len(_joined) == 1:  # a process may be reused
        after_import({"opentelemetry.trace": _nest})


def _nest(_: ModuleType) -> None:
    from tradewind.telemetry.nesting import nest_under

    leftovers.note("has imported OpenTelemetry, whose spans are now those of this attempt")
    nest_under(_joined[-1])

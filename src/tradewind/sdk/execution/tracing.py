"""Letting a task's code go on with its run's trace. One that makes no span pays nothing."""

import os
from types import ModuleType

from tradewind.processes.imports import after_import


def join(traceparent: str) -> None:
    os.environ["TRACEPARENT"] = traceparent  # for the programs that it starts
    os.environ.pop("TRACESTATE", None)  # which would be of whatever started the worker

    def nest(_: ModuleType) -> None:
        from tradewind.telemetry.nesting import nest_under

        nest_under(traceparent)

    after_import({"opentelemetry.trace": nest})

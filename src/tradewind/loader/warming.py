"""Working on a made-up DAG in a base process, so that no fork does anything for the first time.

A fork pays for each page that it writes to, and Python writes as it fills its caches and
specialises its bytecode.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pkgutil import resolve_name
from typing import Any

from tradewind.loader.checks import check
from tradewind.model.errors import TradewindError
from tradewind.protocol import wire
from tradewind.protocol.requests import GetPinnedRules
from tradewind.protocol.runtime import use_runtime
from tradewind.sdk.dag import DAG

PLAIN, SOURCE, MAPPED = "plain", "source", "mapped"  # the ids of its tasks
_ROUNDS = 16  # Python 3.11 begins to specialise a function at its eighth call


def warm_up(work_on: Callable[[DAG], object]) -> None:
    """`work_on` must load no plugin or policy."""
    environment = dict(os.environ)
    # A wrong setting is for each DAG file to report.
    with suppress(TradewindError), use_runtime(_Obliging()):
        for _ in range(_ROUNDS):
            wire.check(GetPinnedRules())
            check(dag := _example())
            work_on(dag)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)


def _example() -> DAG:
    """Its tasks do nothing."""
    operator = resolve_name("tradewind.operators.python:PythonOperator")
    task = resolve_name("tradewind.operators.decorators:task")
    with DAG("example", schedule=None, start_date=datetime.now(UTC)) as dag:
        source = task(task_id=SOURCE)(_idle)()
        operator(task_id=PLAIN, python_callable=_idle) >> source
        task(task_id=MAPPED)(_idle).expand(value=source)
    return dag


class _Obliging:
    """Settings can have every task ask for something, such as a deadline."""

    def ask(self, request: Any) -> Any:
        return None


def _idle(ti: object = None, value: object = None) -> None:
    pass

"""What the shell offers on Tab. It parses no DAG file, and an error offers nothing."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import typer

from tradewind.model.errors import TradewindError

if TYPE_CHECKING:
    from sqlalchemy import Connection

_LATEST_RUNS = 50


def dag_ids(incomplete: str) -> list[str]:
    from tradewind.store import dags

    return _offer(dags.ids, incomplete)


def task_ids(ctx: typer.Context, incomplete: str) -> list[str]:
    from tradewind.store import dags

    def names(connection: "Connection") -> list[str]:
        dag = dags.get(connection, ctx.params.get("dag_id") or "")
        return [task.task_id for task in dag.spec.tasks] if dag else []

    return _offer(names, incomplete)


def run_ids(ctx: typer.Context, incomplete: str) -> list[str]:
    from tradewind.store import runs

    def names(connection: "Connection") -> list[str]:
        latest = runs.listed(connection, ctx.params.get("dag_id"), limit=_LATEST_RUNS)
        return [run.run_id for run in latest]

    return _offer(names, incomplete)


def _offer(names: Callable[["Connection"], Iterable[str]], incomplete: str) -> list[str]:
    from tradewind.store.schema import open_database

    try:
        return [name for name in open_database().listing(names) if name.startswith(incomplete)]
    except TradewindError:
        return []

"""`tradewind dags pause` and `unpause`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import DagId, Group, Output, Yes, confirm, database
from tradewind.cli.output import Format, say, show_as_airflow
from tradewind.model.errors import TradewindError

if TYPE_CHECKING:
    from tradewind.operations.pausing import Backlog
    from tradewind.store.dags import StoredDag
    from tradewind.store.database import Database

of_dags = Group("")

AsRegex = Annotated[bool, typer.Option("--treat-dag-id-as-regex", help="Take every match.")]


@of_dags.command()
def pause(
    dag_id: DagId,
    drain: Annotated[
        bool, typer.Option("--drain", help="Let the runs that have begun finish.")
    ] = False,
    as_regex: AsRegex = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
) -> None:
    """Start no more runs or tasks. Tasks that are running go on."""
    from tradewind.operations import pausing

    found = _find(db := database(), dag_id, as_regex, None if yes else "Pause")
    pausing.pause(db, [dag.spec.dag_id for dag in found], drains=drain)
    for dag in found if not drain else ():
        if held := pausing.running(db, dag.spec.dag_id):
            say(f"{dag.spec.dag_id}: runs held part-way: {held:,}. --drain lets them finish.")
    show_as_airflow([{"dag_id": dag.spec.dag_id, "is_paused": True} for dag in found], output)


@of_dags.command()
def unpause(
    dag_id: DagId,
    from_next_tick: Annotated[
        bool, typer.Option("--from-next-tick", help="Pass over the runs that are due already.")
    ] = False,
    as_regex: AsRegex = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
) -> None:
    """Let a DAG run. It says how many runs that starts and, on a terminal, asks first."""
    from tradewind.operations import pausing

    found = _find(db := database(), dag_id, as_regex, None if yes else "Unpause")
    changing = [dag for dag in found if dag.record.is_paused or from_next_tick]
    backlogs = [(dag.spec.dag_id, pausing.backlog(db, dag)) for dag in changing]
    for name, backlog in backlogs:
        _tell(name, backlog, from_next_tick)
    asks = sys.stdin.isatty() and not yes and not from_next_tick
    if asks and any(backlog.due for _, backlog in backlogs):
        from_next_tick = _ask()
    pausing.unpause(db, found, from_next_tick=from_next_tick)
    show_as_airflow([{"dag_id": dag.spec.dag_id, "is_paused": False} for dag in found], output)


def _find(db: "Database", dag_id: str, as_regex: bool, verb: str | None) -> list["StoredDag"]:
    from tradewind.operations import dags

    if not as_regex:
        return [dags.find(db, dag_id)]
    dag_ids = dags.matching(db, dag_id)
    if verb:
        confirm(f"{verb} {', '.join(dag_ids)}?")
    return [dag for dag in dags.listed(db) if dag.spec.dag_id in dag_ids]


def _tell(dag_id: str, backlog: "Backlog", passes_over: bool) -> None:
    from tradewind.timetables.words import counted

    if due := backlog.due:
        first, last = (times.interval.start.isoformat() for times in (due[0], due[-1]))
        count = "more than " * backlog.has_more + counted(len(due), "run")
        dates = f"for {first}" if len(due) == 1 else f"from {first} to {last}"
        if passes_over:
            say(f"{dag_id}: passing over {count}, {dates}.")
        else:
            say(f"{dag_id}: unpausing starts {count}, {dates}. --from-next-tick starts none.")
    if backlog.held:
        say(f"{dag_id}: {counted(backlog.held, 'unfinished run')} will go on.")


def _ask() -> bool:
    """Whether to begin at the next tick."""
    answer = typer.prompt(
        "Start them (s), begin at the next tick (n), or cancel (c)?", "s", err=True
    )
    if answer.strip().lower()[:1] not in ("s", "n"):
        raise TradewindError("Nothing was changed.")
    return bool(answer.strip().lower().startswith("n"))

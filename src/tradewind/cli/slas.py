"""`tradewind slas ...`"""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import Group, Limit, Output, database
from tradewind.cli.output import Format, Row, say, show, show_whole

if TYPE_CHECKING:
    from tradewind.operations.forecasts import RunForecast

app = Group("See the SLAs that were missed, and when runs will finish.")

_AnyDag = Annotated[str | None, typer.Argument(help="Only this DAG's.", show_default=False)]


@app.command("list")
def list_slas(
    dag_id: _AnyDag = None,
    limit: Limit = 50,
    output: Output = Format.TABLE,
) -> None:
    """List the misses and the warnings, newest first, with how each callback went."""
    from tradewind.operations import slas

    rows = [
        {
            "kind": "at_risk" if entry.record.is_warning else "missed",
            "dag_id": entry.record.dag_id,
            "run_id": entry.record.run_id,
            "subject": entry.record.subject,
            "deadline": _seconds(entry.record.deadline),
            "at": _seconds(entry.record.at),
            "cause": entry.record.cause,
            "callback": entry.callback and (entry.callback.outcome or entry.callback.state),
            "error": entry.callback and entry.callback.error,
            "log": entry.log,
        }
        for entry in slas.listed(database(), dag_id, limit or None)
    ]
    show(rows, output)
    if limit and len(rows) == limit:
        say(f"These are the latest {limit}. For all, give --limit 0.")


@app.command()
def forecast(
    dag_id: _AnyDag = None,
    run: Annotated[
        str | None, typer.Argument(help="A run id, or a logical date.", show_default=False)
    ] = None,
    output: Output = Format.TABLE,
) -> None:
    """Say when the unfinished runs will finish. For one run, say it of each task."""
    from tradewind.operations import forecasts

    if dag_id is not None and run is not None:
        found = [forecasts.of_run(database(), dag_id, run)]
    else:
        found = forecasts.under_way(database(), dag_id)
    if output.is_structured:
        show_whole(found, output)
        return
    show(list(map(_summary, found)) if run is None else _details(found[0]), output)
    if any(not each.finish for each in found):
        say("A DAG has no forecast until one of its runs has succeeded.")


def _summary(run: "RunForecast") -> Row:
    unmet = [each for each in run.deadlines if each.status != "met"] or run.deadlines
    worst = min(unmet, key=lambda d: (d.margin is not None, d.margin, d.deadline), default=None)
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "finish": _seconds(run.finish),
        "tightest": worst and worst.subject,
        "deadline": _seconds(worst.deadline) if worst else None,
        "margin": _margin(worst.margin) if worst else None,
        "status": worst and worst.status,
        "past_runs": run.past_runs,
        "critical_path": " > ".join(run.critical_path),
    }


def _details(run: "RunForecast") -> list[Row]:
    deadlines, path = {each.subject: each for each in run.deadlines}, set(run.critical_path)
    lines: list[tuple[str, datetime | None, datetime | None, int]] = [
        (t.task_id, t.start, t.finish, t.past_runs)
        if run.past_runs or t.is_finished
        else (t.task_id, None, None, 0)
        for t in run.tasks
    ]
    whole = [each.subject for each in run.deadlines if not each.task_id] or ["(the run)"]
    lines += [(subject, None, run.finish, run.past_runs) for subject in whole]
    return [
        {
            "subject": subject,
            "start": _seconds(start),
            "finish": _seconds(finish),
            "critical": "yes" if subject in path else None,
            "deadline": _seconds(its.deadline) if (its := deadlines.get(subject)) else None,
            "margin": _margin(its.margin) if its else None,
            "status": its and its.status,
            "past_runs": runs,
        }
        for subject, start, finish, runs in lines
    ]


def _seconds(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(microsecond=0)


def _margin(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds < 0 else '+'}{minutes // 60}:{minutes % 60:02}:{rest:02}"

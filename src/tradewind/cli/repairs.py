"""`tradewind tasks clear`, `mark` and `run`, and `dags mark` and `delete`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from tradewind.cli.common import (
    DagId,
    DryRun,
    EndDate,
    Group,
    Local,
    MapIndex,
    Output,
    RunName,
    StartDate,
    Subdir,
    TaskId,
    TaskRegex,
    Yes,
    confirm,
    database,
    moment,
)
from tradewind.cli.output import Format, pass_on, say, show
from tradewind.model.errors import TradewindError
from tradewind.model.states import RunState, TaskState

if TYPE_CHECKING:
    from tradewind.operations.repairs import Plan
    from tradewind.store.database import Database

of_tasks, of_dags = Group(""), Group("")

_ROWS_IN_A_TABLE = 200

Upstream = Annotated[bool, typer.Option("--upstream", "-u", help="And all the tasks above.")]
Downstream = Annotated[bool, typer.Option("--downstream", "-d", help="And all the tasks below.")]
Indexes = Annotated[
    list[int] | None, typer.Option("--map-index", help="Only this instance. It can be repeated.")
]


class TaskMark(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"
    SKIPPED = "skipped"


class RunMark(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"


@of_tasks.command()
def clear(
    dag_id: DagId,
    task_regex: TaskRegex = None,
    run: Annotated[str | None, typer.Option(help="Only this run: its id, or its date.")] = None,
    start_date: StartDate = None,
    end_date: EndDate = None,
    map_indexes: Indexes = None,
    upstream: Upstream = False,
    downstream: Downstream = False,
    only_failed: Annotated[
        bool, typer.Option("--only-failed", "-f", help="Only what has failed, or was cut short.")
    ] = False,
    only_running: Annotated[bool, typer.Option("--only-running", "-r", help="Only those.")] = False,
    no_markers: Annotated[
        bool,
        typer.Option(
            "--no-markers", "--exclude-subdags", "-x", help="Do not follow ExternalTaskMarkers."
        ),
    ] = False,
    dag_regex: Annotated[
        bool, typer.Option("--dag-regex", "-R", help="Every DAG that matches.")
    ] = False,
    on_latest: Annotated[
        bool | None,
        typer.Option(
            "--run-on-latest-version/--no-run-on-latest-version",
            help="Move the run to the newest commit of its Git bundle.",
            show_default=False,
        ),
    ] = None,
    # No DAG here has a parent, so this always holds.
    exclude_parent: Annotated[bool, typer.Option("--exclude-parentdag", "-X", hidden=True)] = False,
    place: Subdir = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
) -> None:
    """Have tasks run again. With no run and no dates, in every run of the DAG."""
    from tradewind.model.selection import Only
    from tradewind.operations import dags, repairs, runs
    from tradewind.operations.choosing import Choice

    if only_failed and only_running:
        raise typer.BadParameter("Give --only-failed or --only-running, not both.")
    if run and (start_date or end_date):
        raise typer.BadParameter("Give --run or a range of dates, not both.")
    db, dates, chosen = database(), (moment(start_date), moment(end_date)), []
    for name in dags.matching(db, dag_id) if dag_regex else [dag_id]:
        dags.check_place(dags.find(db, name), place)
        chosen += [runs.find(db, name, run)] if run else repairs.runs_between(db, name, *dates)
    choice = Choice(
        pattern=task_regex,
        map_indexes=tuple(map_indexes or ()),
        upstream=upstream,
        downstream=downstream,
        with_teardowns=True,
        only=Only.FAILED if only_failed else Only.RUNNING if only_running else None,
    )
    plan = repairs.plan_clear(
        db, chosen, choice, follow_markers=not no_markers, on_latest=on_latest
    )
    _offer(db, plan, dry_run, yes, output)


@of_tasks.command("mark")
def mark_task(
    dag_id: DagId,
    task_id: TaskId,
    run: RunName,
    state: Annotated[TaskMark, typer.Argument(case_sensitive=False, show_default=False)],
    map_indexes: Indexes = None,
    upstream: Upstream = False,
    downstream: Downstream = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
) -> None:
    """Give a task a final state, stopping it if it runs. After a success, its run goes on."""
    from tradewind.operations import repairs, runs
    from tradewind.operations.choosing import Choice

    indexes = tuple(map_indexes or ())
    choice = Choice(
        task_ids=(task_id,), map_indexes=indexes, upstream=upstream, downstream=downstream
    )
    found = runs.find(db := database(), dag_id, run)
    _offer(db, repairs.plan_mark(db, found, choice, TaskState(state)), dry_run, yes, output)


@of_tasks.command("run")
def run_task(
    dag_id: DagId,
    task_id: TaskId,
    run: RunName,
    map_index: MapIndex = -1,
    force: Annotated[bool, typer.Option("--force", "-f", help="Though it has succeeded.")] = False,
    waive_upstreams: Annotated[
        bool, typer.Option("--ignore-dependencies", "-i", help="Whatever its upstreams' states.")
    ] = False,
    waive_past: Annotated[
        bool, typer.Option("--ignore-depends-on-past", "-I", help="Whatever the run before did.")
    ] = False,
    waive_all: Annotated[
        bool, typer.Option("--ignore-all-dependencies", "-A", help="All three of those.")
    ] = False,
    mark_success: Annotated[
        bool, typer.Option("--mark-success", "-m", help="Only mark it as a success.")
    ] = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Do not follow its log.")] = False,
    dry_run: DryRun = False,
    local: Local = False,
    place: Subdir = None,
) -> None:
    """Have a worker run one task now, even in a paused DAG. Exits with 1 if it fails."""
    from tradewind.operations import dags, repairs, runs, single_runs

    dags.check_place(dags.find(db := database(), dag_id), place)
    found = single_runs.run_of(db, dag_id, run)
    if mark_success:
        indexes = [map_index] if map_index >= 0 else None
        mark_task(dag_id, task_id, run, TaskMark.SUCCESS, indexes, dry_run=dry_run, yes=True)
        return
    task = runs.find_task(db, found, task_id, map_index)
    waived = single_runs.Waived(
        force or waive_all, waive_upstreams or waive_all, waive_past or waive_all
    )
    single_runs.check(db, found, task, waived)
    _offer(db, repairs.plan_force(db, found, task), dry_run, True, Format.TABLE)
    if not dry_run and not no_wait:
        pass_on(single_runs.follow(db, found, task))
        ended = runs.find_task(db, found, task_id, map_index)
        if ended.state not in (TaskState.SUCCESS, TaskState.SKIPPED):
            raise TradewindError(f"{task_id} is {ended.state}. {ended.error or ''}")
        say(f"{task_id}: {ended.state}")


@of_dags.command("mark")
def mark_run(
    dag_id: DagId,
    run: RunName,
    state: Annotated[RunMark, typer.Argument(case_sensitive=False, show_default=False)],
    dry_run: DryRun = False,
    yes: Yes = False,
    output: Output = Format.TABLE,
) -> None:
    """End a run as a success or a failure, stopping its tasks."""
    from tradewind.operations import repairs, runs

    found = runs.find(db := database(), dag_id, run)
    _offer(db, repairs.plan_mark_run(db, found, RunState(state)), dry_run, yes, output)


@of_dags.command()
def delete(dag_id: DagId, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Delete a DAG's runs, with their tasks and XComs. Its logs stay."""
    from tradewind.operations import deleting
    from tradewind.timetables.words import counted

    extent = deleting.extent(db := database(), dag_id)
    say(
        f"This deletes {counted(extent.runs, 'run')} of {dag_id}, {extent.unfinished:,} unfinished."
    )
    if extent.file:
        say(f"{extent.file} still defines it, so it stays in the list: paused, and as if new.")
    if not dry_run:
        if not yes:
            confirm("That cannot be undone. Go ahead?")
        deleting.delete(db, dag_id)
        say("Deleted.")


def _offer(db: "Database", plan: "Plan", dry_run: bool, yes: bool, output: Format) -> None:
    from tradewind.operations import repairs

    is_cut = output is Format.TABLE and len(plan.touches) > _ROWS_IN_A_TABLE
    rows = [
        {
            "dag_id": run.dag_id,
            "run_id": run.run_id,
            "task_id": task.task_id if task else None,
            "map_index": task.map_index if task and task.map_index >= 0 else None,
            "state": (task or run).state,
            "effect": effect,
        }
        for run, task, effect in plan.touches[: _ROWS_IN_A_TABLE if is_cut else None]
    ]
    show(rows, output)
    if is_cut:
        say(f"And {len(plan.touches) - len(rows):,} more, which `--dry-run -o plain` lists.")
    if dry_run or not plan.orders:
        return
    if not yes:
        tasks = sum(touch.task is not None for touch in plan.touches)
        confirm(f"Tasks: {tasks:,}. Runs: {len(plan.orders):,}. Go ahead?")
    repairs.carry_out(db, plan)

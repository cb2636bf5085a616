"""Obeying or refusing what people order."""

from tradewind.core import assets, attempts, dags, runs, slots, tasks
from tradewind.core.questions import FindClash, FindToClear
from tradewind.core.world import Dag, World
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.events import (
    AddAssetEvent,
    AnyCommand,
    ClearRun,
    CreateRun,
    DeletePool,
    FailRun,
    MarkTask,
    SetPaused,
    SetPool,
)
from tradewind.model.records import Pool
from tradewind.model.spec import DEFAULT_POOL
from tradewind.model.states import FINISHED_STATES, TaskState


class _Refusal(TradewindError):
    """Raised before anything has changed."""


def obey(world: World, command: AnyCommand) -> None:
    try:
        if isinstance(command, CreateRun):
            _dag(world, command.run.dag_id)
            world.questions.append(FindClash(command))  # the reply comes with the answer
        elif isinstance(command, ClearRun):
            _dag(world, command.dag_id)
            world.questions.append(FindToClear(command))
        else:
            _apply(world, command)
            world.changes.replies[command.key] = None
    except _Refusal as refusal:
        world.changes.replies[command.key] = str(refusal)


def _apply(world: World, command: AnyCommand) -> None:
    match command:
        case SetPaused(dag_id, paused, by):
            dags.set_paused(world, _dag(world, dag_id), paused, by)
        case AddAssetEvent(emission):
            assets.emit(world, [emission])
        case FailRun(run_id, reason):
            if not (run := world.runs.get(run_id)):
                raise _Refusal("The run has already ended.")
            world.suspect = run_id
            runs.fail(world, run, reason or "marked_failed", TaskState.FAILED)
        case MarkTask(run_id, task_id, map_index, state):
            if state not in FINISHED_STATES:
                raise _Refusal(f"A task can be marked with a final state only, not {state}.")
            if not (task := world.find_task((run_id, task_id, map_index))):
                raise _Refusal(f"Task {task_id!r} has already ended, or is not in the run.")
            world.suspect = run_id
            tasks.stop(world, task, state)
        case SetPool(pool):
            _set_pool(world, pool.name, pool)
        case DeletePool(name):
            if name == DEFAULT_POOL:
                raise _Refusal(f"{name} cannot be deleted: tasks that name no pool run in it.")
            if name not in world.pools:
                raise _Refusal(f"There is no pool {name!r}.{did_you_mean(name, world.pools)}")
            _set_pool(world, name, None)


def _set_pool(world: World, name: str, pool: Pool | None) -> None:
    slots.set_pool(world, name, pool)
    attempts.recount_deferred(world, name)
    world.changes.pools[name] = pool


def _dag(world: World, dag_id: str) -> Dag:
    if dag_id not in world.dags:
        raise _Refusal(
            f"The scheduler has no DAG {dag_id!r}.{did_you_mean(dag_id, world.dags)} "
            "See `tradewind dags list-import-errors`."
        )
    return world.dags[dag_id]

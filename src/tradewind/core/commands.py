"""Obeying or refusing what people order."""

from tradewind.core import assets, attempts, dags, repairs, slots, watches
from tradewind.core.questions import FindBackfill, FindClash, FindImported, FindToRepair, Withdraw
from tradewind.core.world import Dag, World
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.model.events import (
    AddAssetEvent,
    AnyCommand,
    CreateRun,
    DeletePool,
    DeleteRuns,
    MarkTasks,
    Repair,
    ResetDag,
    SetBackfill,
    SetPaused,
    SetPool,
    TakeOver,
    WithdrawAssetEvents,
)
from tradewind.model.records import Pool
from tradewind.model.spec import DEFAULT_POOL
from tradewind.model.states import FINISHED_STATES, TaskState


class _Refusal(TradewindError):
    """Raised before anything has changed."""


def obey(world: World, command: AnyCommand) -> None:
    """Where there is a question to ask first, the reply comes with its answer."""
    try:
        match command:
            case CreateRun(run):
                _dag(world, run.dag_id)
                world.questions.append(FindClash(command))
            case MarkTasks(state=state) if state not in FINISHED_STATES - {TaskState.REMOVED}:
                raise _Refusal(f"A task can be marked with a final state only, not {state}.")
            case Repair(dag_id, run_id):
                watches.before_repair(world, _dag(world, dag_id), run_id)
                world.questions.append(FindToRepair(command))
            case SetBackfill(dag_id):
                _dag(world, dag_id)
                world.questions.append(FindBackfill(command))
            case WithdrawAssetEvents(dag_id):
                _dag(world, dag_id)
                world.questions.append(Withdraw(command))
            case TakeOver(dag_id):
                _dag(world, dag_id)
                world.questions.append(FindImported(command))
            case _:
                _apply(world, command)
                world.changes.replies[command.key] = None
    except _Refusal as refusal:
        world.changes.replies[command.key] = str(refusal)


def _apply(world: World, command: AnyCommand) -> None:
    match command:
        case SetPaused(dag_id, paused, by, drains, passes_over):
            dags.set_paused(world, dag := _dag(world, dag_id), paused, by, drains=drains)
            if passes_over:
                dags.pass_over(world, dag, passes_over)
        case AddAssetEvent(emission):
            assets.emit(world, [emission])
        case DeleteRuns():
            if refusal := repairs.delete(world, command):
                raise _Refusal(refusal)
        case ResetDag(dag_id, by):
            if dag_id in world.dags and world.dags[dag_id].runs:
                raise _Refusal(f"DAG {dag_id!r} has just been given another run. Try again.")
            dags.reset(world, dag_id, by)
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

"""The face of `core`."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import assert_never

from tradewind.core import (
    assets,
    attempts,
    backfills,
    census,
    commands,
    dags,
    expected_runs,
    past,
    repairs,
    runs,
    slas,
    slices,
    slots,
    tasks,
)
from tradewind.core.changes import Changes
from tradewind.core.limits import UNLIMITED, Kind, Limit
from tradewind.core.questions import (
    Answer,
    BackfillFound,
    ClashFound,
    DagLoaded,
    DateFound,
    FoundToRepair,
    ImportedFound,
    PastFound,
    Question,
    RunLoaded,
    StandingFound,
    Withdrawn,
)
from tradewind.core.world import Settings, TimerKey, World
from tradewind.model.events import AnyCommand, AttemptEnded, AttemptStarted, Command
from tradewind.model.records import Pool

Event = DagLoaded | Answer | AttemptStarted | AnyCommand

# New runs are bounded by their tasks, for a thousand DAGs may be due on the same minute.
TASKS_PER_BATCH, TASKS_A_TIMER_IS_WORTH = 1000, 5
# A look at deadlines reads a run, so those are bounded by the tasks that their DAGs have.
SLA_TASKS_PER_TICK, TASKS_A_LOOK_IS_WORTH = 1000, 30


def new_world(
    settings: Settings, pools: Iterable[Pool], ids: Iterator[int], now: datetime
) -> World:
    world = World(settings, ids, now, Limit(Kind.PARALLELISM, settings.parallelism or UNLIMITED))
    for pool in pools:
        slots.set_pool(world, pool.name, pool)
    return world


class Core:
    """A batch goes: `begin`, `handle` each event, the ticks, `advance`, `dispatch`, and
    `take_changes`.
    """

    def __init__(
        self, settings: Settings, pools: Iterable[Pool], ids: Iterator[int], now: datetime
    ) -> None:
        self._world = new_world(settings, pools, ids, now)

    def suspects(self) -> tuple[str | None, int | None]:
        """The DAG and the run that were last worked on."""
        suspect = self._world.suspect
        if not isinstance(suspect, int):
            return suspect, None
        run = self._world.runs.get(suspect)
        return run.record.dag_id if run else None, suspect

    def has_dag(self, dag_id: str) -> bool:
        return dag_id in self._world.dags

    def next_timer(self) -> datetime | None:
        if self._world.sliced:
            return self._world.now
        moments = self._world.timers.next_at(), self._world.sla_timers.next_at()
        return min(filter(None, moments), default=None)

    def live_attempts(self) -> dict[int, int]:
        """The attempts that are taken to hold slots, each with its run."""
        return {attempt: task.record.run for attempt, task in self._world.attempts.items()}

    def slots_add_up(self) -> bool:
        return slots.add_up(self._world)

    def occupancy(self) -> slots.Occupancy:
        return slots.occupancy(self._world)

    def take_census(self) -> census.Census:
        return census.take(self._world)

    def begin(self, now: datetime) -> None:
        self._world.now, self._world.suspect = now, None

    def handle(self, event: Event) -> None:
        world = self._world
        world.suspect = None
        match event:
            case AttemptEnded():
                attempts.on_ended(world, event)
            case AttemptStarted():
                attempts.on_started(world, event)
            case DagLoaded():
                dags.on_loaded(world, event)
                expected_runs.on_loaded(world, world.dags[event.spec.dag_id])
            case RunLoaded():
                if not event.record.end_date:  # as it may have since it was asked for
                    runs.take_up(world, event)
            case ClashFound():
                runs.create(world, event)
            case FoundToRepair():
                repairs.on_found(world, event)
            case BackfillFound():
                backfills.on_found(world, event)
            case DateFound():
                backfills.on_date(world, event)
            case PastFound():
                past.on_found(world, event)
            case StandingFound():
                world.suspect = event.asked.watch.run.dag_id
                slas.on_found(world, event)
            case Withdrawn():
                assets.on_withdrawn(world, event)
            case ImportedFound():
                dags.take_over(world, event)
            case Command():
                commands.obey(world, event)
            case _:
                assert_never(event)

    def tick(self) -> None:
        """Fire the timers that are due, and go on with what earlier batches have left."""
        world, due, room = self._world, list[TimerKey](), TASKS_PER_BATCH
        slices.go_on(world)
        while room > 0 and (key := world.timers.pop_due(world.now)) is not None:
            due.append(key)
            size = len(world.dags[key].spec.tasks) if isinstance(key, str) else 0
            room -= max(size, TASKS_A_TIMER_IS_WORTH)
        # Tasks go last, so that a run which times out at the same moment begins no further try.
        for key in sorted(due, key=lambda key: isinstance(key, tuple)):
            if isinstance(key, str):
                world.suspect = key
                dags.plan(world, world.dags[key])
                backfills.plan(world, world.dags[key])
            elif isinstance(key, int):
                world.suspect = key
                runs.on_timer(world, world.runs[key])
            elif task := world.find_task(key):
                world.suspect = key[0]
                attempts.on_timer(world, task)

    def tick_slas(self, heard_until: datetime) -> None:
        """The same for deadlines, up to the moment before which no result is still unread."""
        world, room = self._world, SLA_TASKS_PER_TICK
        while room > 0 and (key := world.sla_timers.pop_due(heard_until)):
            world.slas_to_examine.append((key, heard_until))
            room -= TASKS_A_LOOK_IS_WORTH + len(world.dags[key[0]].spec.tasks)

    def advance(self) -> Question | None:
        """Draw every consequence, stopping at each question. Its answer goes to `handle`."""
        world = self._world
        while not world.questions:
            if world.tasks_to_examine:
                task = world.tasks_to_examine.popleft()
                world.suspect = task.record.run
                tasks.examine(world, task)
            elif world.runs_to_examine:
                run, _ = world.runs_to_examine.popitem()
                world.suspect = run.record.id
                runs.examine(world, run)
            elif world.queued.may_start:
                runs.start_due(world)
            elif world.dags_to_examine:
                runs.break_cycle(world, world.dags_to_examine.popitem()[0])
            elif world.slas_to_examine:  # last, so that what is judged has come to rest
                key, as_of = world.slas_to_examine.popleft()
                world.suspect = key[0]
                slas.on_timer(world, key, as_of)
            else:
                return None
        slices.catch_up(world, question := world.questions.popleft())
        return question

    def count_new_tasks(self) -> int:
        """Since the last `take_changes`."""
        return len(self._world.changes.new_tasks)

    def next_question(self) -> Question | None:
        """In place of `advance`, for one who only records commands. A later load goes on."""
        return self._world.questions.popleft() if self._world.questions else None

    def resize_queues(self, capacities: Mapping[str, int]) -> None:
        """The slots of the workers that take from each of Celery's queues."""
        slots.resize_queues(self._world, capacities)

    def dispatch(self) -> None:
        """Hand out the free slots. After `advance`, so a finished task's successors compete."""
        attempts.dispatch(self._world)

    def take_changes(self) -> Changes:
        slices.write_changed(self._world)
        changes, self._world.changes = self._world.changes, Changes()
        return changes

"""Random tasks, with every feature that bears on scheduling."""

import random

from core.specs import task
from msgspec.structs import replace

from tradewind.model.spec import FixedLength, MapLength, OutputLength, TaskSpec
from tradewind.model.states import CallbackKind, TriggerRule


def random_tasks(dice: random.Random, count: int, retry_delay: float) -> tuple[TaskSpec, ...]:
    tasks: list[TaskSpec] = []
    for n in range(count):
        tasks.append(_task(dice, f"t{n}", tasks, retry_delay))
    return tuple(_with_teardown(dice, tasks) if count > 2 and dice.random() < 0.2 else tasks)


def _task(dice: random.Random, name: str, earlier: list[TaskSpec], retry_delay: float) -> TaskSpec:
    after = {other.task_id for other in earlier if dice.random() < 0.35}
    length: MapLength | None = None
    group = None
    if earlier and dice.random() < 0.5:
        source = dice.choice(earlier)
        if source.mapped_group:
            length, group = source.map_length, source.mapped_group
        else:
            is_written = dice.random() < 0.5
            length = FixedLength(dice.randrange(4)) if is_written else OutputLength(source.task_id)
            group = dice.choice([None, f"group_of_{name}"])
        after.add(source.task_id)
    return task(
        name,
        " ".join(sorted(after)),
        map_length=length,
        mapped_group=group,
        trigger_rule=dice.choice([TriggerRule.NONE_FAILED, dice.choice(list(TriggerRule))]),
        is_empty=dice.random() < 0.1,
        is_setup=dice.random() < 0.1,
        callbacks=dice.choice([(), tuple(CallbackKind)]),
        retries=dice.randrange(2),
        retry_delay=dice.choice([0, retry_delay]),
        priority=dice.randrange(3),
        pool=dice.choice(["default_pool", "narrow"]),
        pool_slots=dice.randint(1, 2),
        max_active_tis_per_dag=dice.choice([None, None, 1]),
        max_active_tis_per_dagrun=dice.choice([None, None, 1]),
        depends_on_past=dice.random() < 0.1,
        wait_for_downstream=dice.random() < 0.5,
    )


def _with_teardown(dice: random.Random, tasks: list[TaskSpec]) -> list[TaskSpec]:
    """The first task sets up for all the others, and the last tears down."""
    setup, *work, last = tasks
    scope: list[TaskSpec] = []
    for each in work:
        is_direct = not each.upstream or setup.task_id in each.upstream
        upstream = each.upstream or (setup.task_id,)
        indirect = () if is_direct else (setup.task_id,)
        scope.append(replace(each, upstream=upstream, indirect_setups=indirect))
    teardown = task(
        last.task_id,
        f"{setup.task_id} {work[-1].task_id}",
        trigger_rule=TriggerRule.ALL_DONE_SETUP_SUCCESS,
        is_teardown=True,
        on_failure_fail_dagrun=dice.random() < 0.3,
        teardown_scope=tuple(each.task_id for each in work[:-1]),
    )
    return [replace(setup, is_setup=True), *scope, teardown]

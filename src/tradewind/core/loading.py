"""Building a run's memory from its records.

A new run, a restart and a new version of the DAG all come this way: the records are brought in line
with the DAG as it is now, or was at the run's commit, and everything else is derived from them.
"""

from collections.abc import Callable

from tradewind.core import admission, attempts, mapping, past, slices, slots, tasks
from tradewind.core.graph import Graph, Node
from tradewind.core.limits import Kind, Limit
from tradewind.core.questions import RunLoaded
from tradewind.core.world import Run, Stage, Task, World
from tradewind.model.records import LEFT_OUT, UNMAPPED, RunRecord, TaskRecord
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.model.states import FINISHED_STATES, RunState, RunType, TaskState

_Lengths = Callable[[str], int | None]


def load(world: World, loaded: RunLoaded) -> Run:
    run = enter(world, loaded.record, loaded.spec(world.dags[loaded.record.dag_id].spec))
    run.stages = {task_id: new_stage(run, node) for task_id, node in run.graph.nodes.items()}

    strays = _fill_stages(world, run, loaded.tasks)
    _count_upstreams(run)
    for task in run.tasks():
        _resume(world, task)
    for stray in strays:
        if stray.state not in FINISHED_STATES:
            _remove(world, run, stray)
    _leave_out(world, run)
    _go_on_stopping(world, run)
    world.runs_to_examine[run] = None
    return run


def enter(world: World, record: RunRecord, spec: DagSpec) -> Run:
    """A run, as yet without its tasks."""
    world.suspect = record.id
    if earlier := world.runs.get(record.id):
        unload(world, earlier)
    dag = world.dags[record.dag_id]
    pinned = None if spec is dag.spec else spec
    is_alike = not record.scope and (not pinned or pinned.tasks == dag.spec.tasks)
    graph = dag.graph if is_alike else Graph(spec, record.scope)
    run = Run(record, dag, graph, Limit(Kind.TASKS, dag.spec.max_active_tasks), pinned)
    world.runs[record.id] = dag.runs[record.id] = run
    slots.resize_former_tasks(world, run)
    if record.backfill in dag.backfills:
        run.backfill = dag.backfills[record.backfill]
        run.backfill.runs[record.id] = run
    if record.state is RunState.RUNNING:
        admission.admit(world, run)
    return run


def unload(world: World, run: Run) -> None:
    slices.forget(world, run)
    for stage in run.stages.values():
        past.forget(stage)
        for task in stage.live.values():
            tasks.dequeue(world, task)
            if task.record.attempt is not None:
                attempts.release(world, task, task.record.attempt)
        stage.live.clear()
    run.stages.clear()  # breaks the cycles, so the memory is freed now
    world.timers.cancel(run.record.id)
    world.runs_to_examine.pop(run, None)
    del world.runs[run.record.id], run.dag.runs[run.record.id]
    slots.resize_former_tasks(world, run)
    admission.leave(world, run)
    if run.backfill:
        del run.backfill.runs[run.record.id]


def takes_part(task: TaskSpec, run: RunRecord) -> bool:
    date = None if run.run_type is RunType.BACKFILL else run.logical_date
    return not date or (task.start_date or date) <= date <= (task.end_date or date)


def new_stage(run: Run, node: Node) -> Stage:
    per_run = node.spec.max_active_tis_per_dagrun
    return Stage(
        run, node, limit=None if per_run is None else Limit(Kind.INSTANCES_IN_RUN, per_run)
    )


def _fill_stages(world: World, run: Run, records: list[TaskRecord]) -> list[TaskRecord]:
    """Place the records and add those that are missing. Returns the ones that have no place."""
    lengths = mapping.settled_lengths(run.graph, records)
    indexed = (record for record in records if record.map_index != UNMAPPED)
    expanded = {record.task_id for record in indexed if _has_index(run, record, lengths)}
    strays = []
    for record in records:
        if _belongs(run, record, expanded, lengths):
            _place(world, run.stages[record.task_id], record)
        else:
            strays.append(record)
    lacking = {stray.task_id for stray in strays}
    for task_id, stage in run.stages.items():
        for index in _missing_indexes(stage, task_id in lacking, lengths):
            record = TaskRecord(run=run.record.id, task_id=task_id, map_index=index)
            world.changes.new_tasks[record.key] = record
            _add_unfinished(stage, record)
    return strays


def _has_index(run: Run, record: TaskRecord, lengths: _Lengths) -> bool:
    node = run.graph.nodes.get(record.task_id)
    if not node or node.spec.map_length is None:
        return False
    length = lengths(record.task_id)
    return length is None or record.map_index < length


def _belongs(run: Run, record: TaskRecord, expanded: set[str], lengths: _Lengths) -> bool:
    """Whether the DAG as it is now has a place for a record. Work that is done keeps its place."""
    if record.task_id not in run.graph.nodes:
        return False
    if record.state in FINISHED_STATES and record.state is not TaskState.REMOVED:
        return True
    if record.map_index == UNMAPPED:
        return record.task_id not in expanded
    return _has_index(run, record, lengths)


def _place(world: World, stage: Stage, record: TaskRecord) -> None:
    stage.run.has_work_undone |= record.cut_short
    if record.state is TaskState.REMOVED:
        record.state = record.start_date = record.end_date = None
        world.changes.update_task(record)
    elif record.stopping_as is TaskState.REMOVED:
        record.stopping_as = TaskState.RESTARTING  # its worker has been told to stop it
        world.changes.update_task(record)
    if record.state and record.state in FINISHED_STATES:
        stage.finished[record.map_index] = record.state
        stage.output_length += record.map_length or 0
        if record.skips:
            tasks.rule_out_children(stage, record)
    else:
        _add_unfinished(stage, record)


def _add_unfinished(stage: Stage, record: TaskRecord) -> Task:
    task = stage.live[record.map_index] = Task(record, stage)
    stage.run.unfinished += 1
    stage.run.under_way += record.state is not None
    return task


def _missing_indexes(stage: Stage, has_strays: bool, lengths: _Lengths) -> list[int]:
    """`has_strays` says that some instances of the task are removed, with their work undone."""
    run, spec = stage.run.record, stage.node.spec
    present = stage.live.keys() | stage.finished.keys()
    if not present:
        return [UNMAPPED] if takes_part(spec, run) else []
    if present != {UNMAPPED} and (length := lengths(spec.task_id)) is not None:
        return [index for index in range(length) if index not in present]
    is_no_longer_mapped = spec.map_length is None and UNMAPPED not in present
    return [UNMAPPED] if is_no_longer_mapped and has_strays else []


def _count_upstreams(run: Run) -> None:
    for stage in run.stages.values():
        # A task that is outside its own dates has no instance, and so never finishes.
        unfinished = len(stage.live) if stage.live or stage.finished else 1
        for edge in stage.node.out_edges:
            if not edge.aligned:
                tally = run.stages[edge.task_id].tally
                tally.add(edge.role, None, unfinished)
                for index, state in stage.finished.items():
                    tally.add(edge.role, mapping.counts_as(edge.role, index, state))
        for index, task in stage.live.items():
            task.tally = mapping.own_tally(stage, index)


def _resume(world: World, task: Task) -> None:
    record = task.record
    if record.attempt is not None:
        attempts.adopt(world, task, record.attempt)
    elif record.state is None:
        world.tasks_to_examine.append(task)
    elif record.wake_at:
        world.timers.set(record.key, record.wake_at)
    else:
        tasks.enqueue(world, task)


def _remove(world: World, run: Run, record: TaskRecord) -> None:
    """See a task out in a stage that has no edges, so that nothing waits for it or is told."""
    name = f"{record.task_id} (removed)"  # no task id has a space
    if name not in run.stages:
        kin = run.stages.get(record.task_id)
        spec = kin.node.spec if kin else TaskSpec(task_id=record.task_id)
        run.stages[name] = Stage(run, Node(spec, -1), limit=kin.limit if kin else None)
    task = _add_unfinished(run.stages[name], record)
    if record.attempt is not None:
        attempts.adopt(world, task, record.attempt)
    tasks.stop(world, task, TaskState.REMOVED)


def _leave_out(world: World, run: Run) -> None:
    if scope := set(run.record.scope):
        for task in run.tasks():
            if task.spec.task_id not in scope and not tasks.has_fate(task):
                task.record.marked_by = LEFT_OUT
                tasks.stop(world, task, TaskState.SKIPPED)


def _go_on_stopping(world: World, run: Run) -> None:
    """A run that is being stopped starts nothing that a new version has added."""
    if run.record.reason:
        for task in run.tasks():
            if not tasks.has_fate(task) and not tasks.outlasts_its_run(task):
                tasks.cut_short(world, task, TaskState.SKIPPED)
    elif any(TaskState.FAILED in stage.finished.values() for stage in run.stages.values()):
        tasks.fail_fast(world, run)

"""What the author of a DAG that loads should still be told."""

from collections.abc import Callable, Iterator

from tradewind.config import settings
from tradewind.config.setting import Setting
from tradewind.loader import assets, pods, slas
from tradewind.loader.slips import slips_in
from tradewind.model.routing import DEFAULT_QUEUE, ExecutorKind
from tradewind.model.text import some_of
from tradewind.sdk.arguments import keywords_of
from tradewind.sdk.assets import BaseAsset
from tradewind.sdk.dag import DAG
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import OPTION_NAMES
from tradewind.sdk.rules import Basis
from tradewind.sdk.timetables import Timetable, schedule_warnings

_RUNS_LOCALLY = "Every task runs in a process of the worker, with its user and its resources."

# The arguments that are accepted and not acted on, with what to do instead.
_IDLE_TASK_ARGUMENTS = {
    "run_as_user": f"{_RUNS_LOCALLY} Use `sudo -u` in a BashOperator.",
    "resources": f"{_RUNS_LOCALLY} Limit heavy tasks with a pool, or a pod with executor_config.",
}
_IDLE_DAG_ARGUMENTS = {
    "allowed_run_types": "Runs of any type are allowed. Check dag_run.run_type in a first task.",
}
_ONLY_OF_DAGS = frozenset(keywords_of(DAG.__init__)) - OPTION_NAMES - {"dag_id", "description"}
_MOST_NAMED = 3


def warnings_for(dag: DAG, predates_3: Callable[[], bool]) -> Iterator[str]:
    yield from _about_rules(dag, predates_3)
    yield from schedule_warnings(dag.timetable)
    yield from slips_in(dag)
    yield from _about_assets(dag)
    yield from _about_routes(dag)
    yield from _about_pods(dag)
    yield from pods.about_the_hook()
    yield from slas.warnings_for(dag)
    for name in sorted(dag.default_args.keys() & _ONLY_OF_DAGS):
        yield (
            f"{name} in default_args has no effect on the DAG, because default_args go to tasks. "
            f"Pass it to the DAG itself: DAG(..., {name}=...)."
        )
    for name, instead in _IDLE_DAG_ARGUMENTS.items():
        if getattr(dag, name):
            yield f"{name} is not supported, and has no effect. {instead}"
    for name, instead in _IDLE_TASK_ARGUMENTS.items():
        if users := [task.task_id for task in dag.tasks if _uses(task, name)]:
            yield f"{name} is not supported, and has no effect on {_some(users)}. {instead}"
    for name in sorted({name for task in dag.tasks for name in task._dropped_arguments}):
        users = [task.task_id for task in dag.tasks if name in task._dropped_arguments]
        yield (
            f"{name} has no effect on {_some(users)}: the operator takes no such argument, and "
            "[operators] allow_illegal_arguments lets that pass. Remove the argument."
        )


def _about_assets(dag: DAG) -> Iterator[str]:
    if users := [
        task.task_id
        for task in dag.tasks
        if not all(isinstance(each, BaseAsset) for each in (*task.inlets, *task.outlets))
    ]:
        yield (
            f"The inlets and outlets of {_some(users)} hold something other than assets. No "
            "lineage is recorded, and no DAG can be scheduled on that. Use Asset(uri)."
        )
    for asset in assets.named_by(dag):
        if asset.access_control:
            yield (
                f"access_control has no effect on asset {asset.name!r}: there are no teams, and "
                "any DAG can update it or wait for it."
            )


def _about_routes(dag: DAG) -> Iterator[str]:
    routing, usual = settings.routing(), (settings.TASK_QUEUE.get(), DEFAULT_QUEUE)
    strays: dict[str, list[str]] = {}
    unrouted = []
    for task in dag.tasks:
        executor = str(task.executor or routing.default)
        if executor not in routing.named:
            strays.setdefault(executor, []).append(task.task_id)
        is_heeded = routing.of(executor, task.queue) is ExecutorKind.CELERY
        if not is_heeded and task.queue not in (*usual, routing.kubernetes_queue or usual[0]):
            unrouted.append(task.task_id)
    for executor, users in strays.items():
        yield (
            f"executor={executor!r} has no effect on {_some(users)}, so {routing.default} is used. "
            f"Add it to {settings.EXECUTOR}."
        )
    if unrouted:
        yield (
            f"queue has no effect on {_some(unrouted)}, as only CeleryExecutor has queues. Name "
            f"that in {settings.EXECUTOR}, or limit heavy tasks with a pool."
        )


def _about_pods(dag: DAG) -> Iterator[str]:
    users: dict[str, list[str]] = {}
    for task in dag.tasks:
        for remark in pods.remarks_on(task):
            users.setdefault(remark, []).append(task.task_id)
    for remark, task_ids in users.items():
        yield f"In {_some(task_ids)}, {remark}"


def _uses(task: AbstractOperator, name: str) -> bool:
    # A mapped task holds the argument as given, before its class has put it to a use of its own.
    if name in getattr(getattr(task, "operator_class", None), "_own_options", ()):
        return False
    return bool(getattr(task, name))


def _some(task_ids: list[str]) -> str:
    return some_of(task_ids, _MOST_NAMED)


def _about_rules(dag: DAG, predates_3: Callable[[], bool]) -> Iterator[str]:
    rule_set, switches = dag._rule_set, _switches(dag)
    major = rule_set.major
    if rule_set.basis is Basis.STATED:
        for setting in switches:
            if setting.given() and setting.get() != (major == 2):
                yield (
                    f"{setting} has no effect on this DAG, because airflow_rules={major} comes "
                    "first. Give the DAG its own catchup or timetable, or unset one of the two."
                )
        return
    effects = [effect for setting, effect in switches.items() if not rule_set.yields_to(setting)]
    if not dag._schedule_given:
        effects.insert(0, "runs daily, having no schedule")
    if not effects:
        return
    on_2 = " and ".join(effects)
    if rule_set.basis is Basis.PINNED:
        yield (
            f"This DAG keeps rule set {major}, under which its first scheduled run was made, "
            f"although its import of DAG now suggests the other. Only on rule set 2 it {on_2}. "
            "Give it airflow_rules=2 or airflow_rules=3 to settle this."
        )
    elif major == 2 and not dag._uses_old_arguments and not predates_3():
        yield (
            f"Rule set 2 is a guess from the import of DAG, but the file would also load on "
            f"Airflow 3. Only on rule set 2 it {on_2}. Give the DAG airflow_rules=2 or "
            f"airflow_rules=3, or set {settings.AIRFLOW_RULES}."
        )


def _switches(dag: DAG) -> dict[Setting[bool], str]:
    """The settings that bear on this DAG's dates, with what each does when it is on."""
    switches: dict[Setting[bool], str] = {}
    if not dag._schedule_given or not dag.timetable.periodic:
        return switches
    if not isinstance(dag.schedule, Timetable):
        by_cron = isinstance(dag.schedule, str)
        setting = (
            settings.CREATE_CRON_DATA_INTERVALS if by_cron else settings.CREATE_DELTA_DATA_INTERVALS
        )
        switches[setting] = "runs each logical date one period later, at the end of its interval"
    if not dag._catchup_given:
        switches[settings.CATCHUP_BY_DEFAULT] = "catches up on the dates since its start_date"
    return switches

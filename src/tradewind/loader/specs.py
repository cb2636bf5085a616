"""A DAG as plain data, for the scheduler."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

import msgspec

from tradewind.config import settings
from tradewind.loader import assets, grants, pods, relatives, slas
from tradewind.loader.warnings import warnings_for
from tradewind.model.schedule import Restriction
from tradewind.model.secrets import known
from tradewind.model.spec import DagSpec, Marker, OperatorSpec, TaskSpec
from tradewind.model.states import TriggerRule
from tradewind.model.text import storable
from tradewind.operators.empty import EmptyOperator
from tradewind.operators.external_task import ExternalTaskMarker
from tradewind.sdk.arguments import duration
from tradewind.sdk.dag import DAG
from tradewind.sdk.execution import callbacks
from tradewind.sdk.links import links_of
from tradewind.sdk.mail import addresses
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.rules import Basis
from tradewind.sdk.sensor import BaseSensorOperator
from tradewind.sdk.timezone import plain_utc, timezone_name

T = TypeVar("T")

# People write `sys.maxsize` to mean "for ever", and the database counts tries in 32 bits.
_MOST_RETRIES = 10**9


def describe(dag: DAG, *, predates_3: Callable[[], bool] = lambda: False) -> DagSpec:
    """`predates_3` tells whether the DAG's file imports something that Airflow 3 lacks."""
    dag.timetable.validate()
    kin, condition = relatives.Relatives(dag), dag.timetable.asset_condition
    spec = DagSpec(
        dag_id=dag.dag_id,
        fileloc=dag.fileloc,
        line=dag._line,
        tasks=tuple(_describe_task(task, kin) for task in dag.tasks),
        rules=dag.airflow_rules,
        rules_guessed=dag._rule_set.basis is not Basis.STATED,
        schedule=dag.timetable.to_schedule(),
        awaits=condition._condition() if condition else None,
        assets=assets.describe_all(dag),
        restriction=_restriction(dag),
        timezone=timezone_name(dag.timezone),
        max_active_runs=int(dag.max_active_runs),
        max_active_tasks=int(dag.max_active_tasks),
        max_consecutive_failed_dag_runs=int(dag.max_consecutive_failed_dag_runs),
        dagrun_timeout=_seconds(dag.dagrun_timeout),
        fail_fast=bool(dag.fail_fast),
        callbacks=callbacks.kinds_of(dag),
        deadlines=slas.of_dag(dag),
        is_paused_upon_creation=_optional(bool, dag.is_paused_upon_creation),
        pins_runs=not dag.disable_bundle_versioning,
        reruns_on_latest=_reruns_on_latest(dag),
        params=dag.params.to_json(),
        description=_optional(_prose, dag.description),
        tags=tuple(map(_text, dag.tags)),
        warnings=tuple(map(_text, warnings_for(dag, predates_3))),
        grants=grants.of(dag.access_control),
        display_name=None if dag.dag_display_name == dag.dag_id else _text(dag.dag_display_name),
        doc_md=_optional(_prose, dag.doc_md),
        owner_links={_text(owner): _text(link) for owner, link in dag.owner_links.items()},
        template_searchpath=tuple(map(_text, dag.template_searchpath or ())),
        renders_natively=bool(dag.render_template_as_native_obj),
        operators=_describe_operators(dag),
        aliases=assets.aliases_of(dag),
    )
    # A value of the wrong type must fail its own DAG here, not whoever reads the spec.
    return msgspec.json.decode(msgspec.json.encode(spec), type=DagSpec)


def _reruns_on_latest(dag: DAG) -> bool | None:
    given = dag.rerun_with_latest_version
    return settings.RERUN_ON_LATEST.get() if given is None else bool(given)


def _describe_task(task: AbstractOperator, kin: relatives.Relatives) -> TaskSpec:
    group, backoff = task.get_closest_mapped_task_group(), task.retry_exponential_backoff
    return TaskSpec(
        task_id=task.task_id,
        operator=_text(task.operator_name),
        line=task._line,
        owner=_text(task.owner),
        groups=tuple(_groups_around(task)),
        upstream=tuple(sorted(task.upstream_task_ids)),
        trigger_rule=TriggerRule[task.trigger_rule.upper()],
        is_empty=_is_empty(task),
        callbacks=callbacks.kinds_of(task),
        emails=tuple(map(_text, addresses.listed(task.email))),
        email_on_failure=bool(task.email_on_failure),
        email_on_retry=bool(task.email_on_retry),
        marker=_marker(task),
        sla=slas.of_task(task),
        is_sensor=issubclass(_class_of(task), BaseSensorOperator),
        retries=min(int(task.retries or 0), _MOST_RETRIES),
        retry_delay=_seconds(task.retry_delay) or 0.0,
        retry_backoff=2.0 if backoff is True else float(backoff or 0),
        max_retry_delay=_seconds(task.max_retry_delay),
        pool=_text(task.pool),
        pool_slots=int(task.pool_slots),
        priority=kin.priority(task),
        queue=_text(task.queue),
        executor=_optional(_text, task.executor),
        pod=pods.config_of(task),
        max_active_tis_per_dag=_optional(int, task.max_active_tis_per_dag),
        max_active_tis_per_dagrun=_optional(int, task.max_active_tis_per_dagrun),
        start_date=_optional(plain_utc, task.start_date),
        end_date=_optional(plain_utc, task.end_date),
        depends_on_past=bool(task.depends_on_past),
        ignore_first_depends_on_past=bool(task.ignore_first_depends_on_past),
        wait_for_downstream=bool(task.wait_for_downstream),
        wait_for_past_depends_before_skipping=bool(task.wait_for_past_depends_before_skipping),
        map_length=task._map_length(),
        mapped_group=group.group_id if group else None,
        is_setup=task.is_setup,
        is_teardown=task.is_teardown,
        on_failure_fail_dagrun=bool(task.on_failure_fail_dagrun),
        indirect_setups=kin.indirect_setups(task),
        teardown_scope=kin.teardown_scope(task),
        display_name=_optional(_text, task._display_name),
        doc_md=_optional(_prose, task.doc_md),
        execution_timeout=_seconds(task.execution_timeout),
        weight_rule=_name_of_rule(task.weight_rule),
        inlets=assets.uris_in(task.inlets),
        outlets=assets.uris_in(task.outlets),
    )


def _describe_operators(dag: DAG) -> dict[str, OperatorSpec]:
    kinds = {task.operator_name: _class_of(task) for task in dag.tasks}
    links: dict[str, set[str]] = {name: set() for name in kinds}
    for task in dag.tasks:
        with suppress(Exception):  # a property may need rendered fields. The task's log will tell.
            links[task.operator_name].update(map(_text, links_of(task)))
    return {
        _text(name): OperatorSpec(
            kind.__module__,
            kind.__name__,
            tuple(map(_text, fields))
            if isinstance(fields := kind.template_fields, Iterable)
            else (),
            _text(kind.ui_color),
            _text(kind.ui_fgcolor),
            tuple(sorted(links[name])),
        )
        for name, kind in kinds.items()
    }


def _class_of(task: AbstractOperator) -> Any:
    return getattr(task, "operator_class", type(task))


def _name_of_rule(rule: object) -> str:
    return str(rule) if isinstance(rule, str) else type(rule).__name__


def _marker(task: AbstractOperator) -> Marker | None:
    if not isinstance(task, ExternalTaskMarker):
        return None
    names = task.external_dag_id, task.external_task_id, task.logical_date
    return Marker(_text(names[0]), _text(names[1]), _text(names[2]), int(task.recursion_depth))


def _groups_around(task: AbstractOperator) -> Iterator[str]:
    group = task.task_group
    while group and group.group_id:
        yield group.group_id
        group = group.parent_group


def _restriction(dag: DAG) -> Restriction:
    earliest, latest, catchup = dag._restriction()
    return Restriction(_optional(plain_utc, earliest), _optional(plain_utc, latest), catchup)


def _is_empty(task: AbstractOperator) -> bool:
    if not isinstance(task, EmptyOperator) or any(
        getattr(type(task), method) is not getattr(EmptyOperator, method)
        for method in ("pre_execute", "execute", "post_execute")
    ):
        return False
    hooks = task._pre_execute_hook or task._post_execute_hook
    return not (hooks or task.outlets or task.on_execute_callback or task.on_success_callback)


def _optional(convert: Callable[[Any], T], value: object) -> T | None:
    return None if value is None else convert(value)


def _seconds(value: timedelta | float | None) -> float | None:
    return None if value is None else duration("A length of time", value).total_seconds()


def _text(value: object) -> str:
    return storable(value if isinstance(value, str) else str(value))


def _prose(value: object) -> str:
    return _text(known.hide(str(value)))

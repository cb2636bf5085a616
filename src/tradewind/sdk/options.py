"""The arguments that every operator takes."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tradewind.config import settings
from tradewind.model.errors import did_you_mean
from tradewind.model.spec import DEFAULT_POOL
from tradewind.model.states import TriggerRule
from tradewind.sdk.arguments import as_list, duration, keywords_of, utc_date
from tradewind.sdk.params import ParamsDict
from tradewind.sdk.priority import PriorityWeightStrategy, custom_rule

if TYPE_CHECKING:
    from tradewind.sdk.context import Context

Callback: TypeAlias = Callable[["Context"], object]
Callbacks: TypeAlias = Callback | Sequence[Callback] | None
Choice = TypeVar("Choice", bound=StrEnum)


class WeightRule(StrEnum):
    DOWNSTREAM = "downstream"
    UPSTREAM = "upstream"
    ABSOLUTE = "absolute"


class TaskOptions:
    """Checks them, and keeps each as an attribute of the same name.

    Users' operators share this namespace, so a helper's name is either mangled or unlikely.
    """

    task_id: str
    _settled_priority: int | None = None  # by a custom weight rule or a cluster policy

    def __init__(
        self,
        *,
        owner: str = "airflow",
        retries: int | None = 0,
        retry_delay: timedelta | float = timedelta(minutes=5),
        retry_exponential_backoff: bool | float = False,
        max_retry_delay: timedelta | float | None = None,
        retry_policy: object = None,
        execution_timeout: timedelta | None = None,
        sla: timedelta | None = None,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        trigger_rule: TriggerRule | str = TriggerRule.ALL_SUCCESS,
        depends_on_past: bool = False,
        ignore_first_depends_on_past: bool | None = None,  # None: as the DAG's rule set has it
        wait_for_past_depends_before_skipping: bool = False,
        wait_for_downstream: bool = False,
        priority_weight: int = 1,
        weight_rule: WeightRule | PriorityWeightStrategy | str = WeightRule.DOWNSTREAM,
        queue: str = "default",
        pool: str | None = None,
        pool_slots: int = 1,
        executor: str | None = None,
        executor_config: Mapping[str, Any] | None = None,
        max_active_tis_per_dag: int | None = None,
        max_active_tis_per_dagrun: int | None = None,
        on_execute_callback: Callbacks = None,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        on_retry_callback: Callbacks = None,
        on_skipped_callback: Callbacks = None,
        email: str | Iterable[str] | None = None,
        email_on_retry: bool = True,
        email_on_failure: bool = True,
        pre_execute: Callback | None = None,
        post_execute: Callable[["Context", Any], object] | None = None,
        params: Mapping[str, Any] | None = None,
        inlets: Any = None,
        outlets: Any = None,
        do_xcom_push: bool = True,
        multiple_outputs: bool = False,
        render_template_as_native_obj: bool | None = None,
        logger_name: str | None = None,
        allow_nested_operators: bool = True,
        # Not in Airflow. None leaves each to its setting, and a time of 0 turns it off.
        network_connect_timeout: timedelta | float | None = None,
        network_read_timeout: timedelta | float | None = None,
        task_stall_timeout: timedelta | float | None = None,
        kill_on_stall: bool | None = None,
        # For people to read:
        task_display_name: str | None = None,
        map_index_template: str | None = None,
        doc: str | None = None,
        doc_md: str | None = None,
        doc_json: str | None = None,
        doc_yaml: str | None = None,
        doc_rst: str | None = None,
        # Older spellings. The context is always provided.
        task_concurrency: int | None = None,
        provide_context: bool = True,
        # Not acted on. The loader warns of each that is used.
        resources: Mapping[str, Any] | None = None,
        run_as_user: str | None = None,
        **unknown: Any,
    ) -> None:
        if unknown and not _allows_unknown_arguments():
            raise unknown_argument(type(self), self.task_id, next(iter(unknown)))
        super().__init__()
        self._dropped_arguments = tuple(unknown)  # the loader warns of each
        self.owner = owner
        self.retries = self.__whole("retries", retries or 0, least=0)
        self.retry_delay = duration(f"retry_delay of task {self.task_id!r}", retry_delay or 0)
        self.retry_exponential_backoff = retry_exponential_backoff
        self.max_retry_delay = self._optional_duration("max_retry_delay", max_retry_delay)
        self.execution_timeout = self._optional_duration("execution_timeout", execution_timeout)
        self.network_connect_timeout = self.__limit(
            "network_connect_timeout", network_connect_timeout
        )
        self.network_read_timeout = self.__limit("network_read_timeout", network_read_timeout)
        self.task_stall_timeout = self.__limit("task_stall_timeout", task_stall_timeout)
        if kill_on_stall not in (None, True, False):
            raise TypeError(
                f"kill_on_stall of task {self.task_id!r} must be True or False, "
                f"not {kill_on_stall!r}."
            )
        self.kill_on_stall = kill_on_stall
        self.start_date = utc_date(f"start_date of task {self.task_id!r}", start_date)
        self.end_date = utc_date(f"end_date of task {self.task_id!r}", end_date)
        self.trigger_rule = self.__choice("trigger_rule", TriggerRule, trigger_rule)
        self.depends_on_past = depends_on_past or wait_for_downstream
        self.ignore_first_depends_on_past = ignore_first_depends_on_past
        self.wait_for_past_depends_before_skipping = wait_for_past_depends_before_skipping
        self.wait_for_downstream = wait_for_downstream
        self.priority_weight = self.__whole("priority_weight", priority_weight)
        self.weight_rule = custom_rule(weight_rule, self.task_id) or self.__choice(
            "weight_rule", WeightRule, weight_rule
        )
        self.queue = queue or settings.TASK_QUEUE.get()
        self.pool = pool or DEFAULT_POOL
        self.pool_slots = self.__whole("pool_slots", pool_slots, least=1)
        self.max_active_tis_per_dag = task_concurrency or max_active_tis_per_dag
        self.max_active_tis_per_dagrun = max_active_tis_per_dagrun
        self.on_execute_callback = on_execute_callback
        self.on_success_callback = on_success_callback
        self.on_failure_callback = on_failure_callback
        self.on_retry_callback = on_retry_callback
        self.on_skipped_callback = on_skipped_callback
        self._pre_execute_hook = pre_execute
        self._post_execute_hook = post_execute
        self.params = ParamsDict(params)
        self.do_xcom_push = do_xcom_push
        self.multiple_outputs = multiple_outputs
        self.render_template_as_native_obj = render_template_as_native_obj
        self._logger_name = logger_name
        self.allow_nested_operators = allow_nested_operators
        self._display_name = task_display_name
        self.map_index_template = map_index_template
        self.doc, self.doc_md, self.doc_rst = doc, doc_md, doc_rst
        self.doc_json, self.doc_yaml = doc_json, doc_yaml
        self.email = email
        self.email_on_retry, self.email_on_failure = email_on_retry, email_on_failure
        self.sla, self.retry_policy = sla, retry_policy
        self.resources, self.run_as_user = resources, run_as_user
        self.executor, self.executor_config = executor, executor_config or {}
        self.inlets, self.outlets = as_list(inlets), as_list(outlets)

    def __whole(self, name: str, value: Any, least: int | None = None) -> int:
        try:
            if least is None or int(value) >= least:
                return int(value)
        except (TypeError, ValueError):
            pass
        bound = "" if least is None else f" from {least} up"
        raise ValueError(
            f"{name} of task {self.task_id!r} must be a whole number{bound}, not {value!r}."
        )

    def _optional_duration(self, name: str, value: timedelta | float | None) -> timedelta | None:
        return None if value is None else duration(f"{name} of task {self.task_id!r}", value)

    def __limit(self, name: str, value: timedelta | float | None) -> timedelta | None:
        limit = self._optional_duration(name, value)
        if value is True or (limit and limit < timedelta(0)):
            raise ValueError(
                f"{name} of task {self.task_id!r} must be a time, or 0 for no limit, not {value!r}."
            )
        return limit

    def __choice(self, name: str, choices: type[Choice], value: object) -> Choice:
        members = choices.__members__  # by name, because that includes the older aliases
        if isinstance(value, str) and value.upper() in members:
            return members[value.upper()]
        hint = did_you_mean(str(value), choices) or f" Use one of: {', '.join(choices)}."
        raise ValueError(f"Task {self.task_id!r} has an unknown {name}, {value!r}.{hint}")


OPTION_NAMES = frozenset(inspect.getfullargspec(TaskOptions.__init__).kwonlyargs)


def argument_names(operator_class: type) -> set[str]:
    """Every keyword that some `__init__` of the class or its bases names."""
    names: set[str] = set()
    for base in operator_class.__mro__[:-1]:
        if inspect.isfunction(init := vars(base).get("__init__")):
            names.update(keywords_of(init))
    return names


def _allows_unknown_arguments() -> bool:
    """Airflow 1.10 only warned of them, and Airflow 2 has this setting to do the same."""
    return settings.ALLOW_ILLEGAL_ARGUMENTS.get()


def unknown_argument(operator_class: type, task_id: str, name: str) -> TypeError:
    return TypeError(
        f"{operator_class.__name__} (task {task_id!r}) takes no argument {name!r}."
        + (did_you_mean(name, argument_names(operator_class) - {name}) or " Remove it.")
    )

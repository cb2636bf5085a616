"""The DAG: its arguments, and how tasks join it. Its bases are in the `dag_*` modules."""

import copy
import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import jinja2

from tradewind.config import dag_folder, settings
from tradewind.model.errors import did_you_mean
from tradewind.model.schedule import Rules
from tradewind.sdk import documentation, rules, scope, subsets, templates, timezone
from tradewind.sdk.arguments import as_list, duration, keywords_of, utc_date
from tradewind.sdk.built_in_timetables import create_timetable
from tradewind.sdk.dag_calendar import DagCalendar
from tradewind.sdk.dag_graph import DagGraph
from tradewind.sdk.dag_history import DagHistory
from tradewind.sdk.dag_trials import DagTrials
from tradewind.sdk.deadlines import DeadlineAlert
from tradewind.sdk.defaults import configured_defaults
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.ids import Namespace, check_id
from tradewind.sdk.logs import LoggingMixin
from tradewind.sdk.node import AbstractOperator
from tradewind.sdk.options import OPTION_NAMES, Callbacks
from tradewind.sdk.params import ParamsDict
from tradewind.sdk.references import DagParam
from tradewind.sdk.task_group import TaskGroup
from tradewind.sdk.timetables import Timetable
from tradewind.sdk.unset import NOTSET, ArgNotSet

if TYPE_CHECKING:
    from dateutil.relativedelta import relativedelta

    ScheduleArg = str | timedelta | relativedelta | Timetable | ArgNotSet | None

Tasks = TypeVar("Tasks", bound=AbstractOperator | Iterable[AbstractOperator])

_MAX_TAG_LENGTH = 100
_NO_ORDERS = "DAG code cannot change stored runs. Use the `tradewind` command."
_COUNT_THEM = "Use get_task_instances, or ti.get_ti_count."
# Methods of Airflow's DAG that we lack, with what to use instead.
_INSTEAD = {
    "run": "Use dag.test(logical_date=...) for each date.",
    "clear": f"{_NO_ORDERS} A test needs no clearing: dag.test() replaces its earlier run.",
    "sync_to_db": "The parser stores DAGs. Use `tradewind dags reserialize`.",
    "pickle": "A DAG is always read from its file. Use DagBag.",
    **dict.fromkeys(
        ("set_dag_runs_state", "set_task_instance_state", "set_task_group_state"), _NO_ORDERS
    ),
    **dict.fromkeys(
        ("concurrency_reached", "get_concurrency_reached", "get_num_task_instances"), _COUNT_THEM
    ),
    "get_task_instances_before": _COUNT_THEM,
}


class DAG(DagGraph, DagCalendar, DagHistory, DagTrials, LoggingMixin):
    """A workflow. Tasks created inside `with DAG(...)`, or with `dag=`, belong to it."""

    _rules_of_import_path: ClassVar[Rules] = 3
    partial = False  # whether `partial_subset` has left tasks out
    _assigned_interval: object = NOTSET
    # There are no sub-DAGs.
    is_subdag, parent_dag = False, None
    subdags: ClassVar[list["DAG"]] = []

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        schedule: "ScheduleArg" = NOTSET,
        *,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        catchup: bool | None = None,
        airflow_rules: Rules | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        max_active_tasks: int | None = None,
        max_active_runs: int | None = None,
        max_consecutive_failed_dag_runs: int | None = None,
        dagrun_timeout: timedelta | None = None,
        fail_fast: bool = False,
        is_paused_upon_creation: bool | None = None,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        template_searchpath: str | Path | Iterable[str | Path] | None = None,
        template_undefined: type[jinja2.Undefined] = jinja2.StrictUndefined,
        user_defined_macros: Mapping[str, Any] | None = None,
        user_defined_filters: Mapping[str, Any] | None = None,
        jinja_environment_kwargs: Mapping[str, Any] | None = None,
        render_template_as_native_obj: bool = False,
        auto_register: bool = True,
        sla_miss_callback: Callable[..., object] | Sequence[Callable[..., object]] | None = None,
        deadline: DeadlineAlert | Sequence[DeadlineAlert] | None = None,
        access_control: Mapping[str, Any] | None = None,
        task_isolation: Literal["process", "reuse"] | None = None,  # not in Airflow
        # For people to read:
        tags: Collection[str] | None = None,
        doc_md: str | None = None,
        dag_display_name: str | None = None,
        owner_links: Mapping[str, str] | None = None,
        default_view: str | None = None,
        orientation: str | None = None,
        # Older spellings:
        schedule_interval: "ScheduleArg" = NOTSET,
        timetable: Timetable | None = None,
        concurrency: int | None = None,
        fail_stop: bool = False,
        full_filepath: str | None = None,
        # In a Git bundle:
        disable_bundle_versioning: bool | None = None,
        rerun_with_latest_version: bool | None = None,
        # Not acted on. The loader warns of each that is used.
        allowed_run_types: object = None,
        **unknown: Any,
    ) -> None:
        self.dag_id = check_id(dag_id, "dag_id")
        if unknown:
            raise self._unknown_argument(next(iter(unknown)))
        self._rule_set = rules.choose(self.dag_id, airflow_rules, self._rules_of_import_path)
        # A copy, because one dict is often shared by the DAGs of many files.
        self.default_args = dict(default_args or {})
        self.params = ParamsDict(params)
        self.params.merge(self.default_args.pop("params", None))
        self._set_dates(start_date, end_date)
        self._set_schedule(catchup, schedule, schedule_interval, timetable or NOTSET)
        self._set_limits(
            max_active_tasks if concurrency is None else concurrency,
            max_active_runs,
            max_consecutive_failed_dag_runs,
        )
        self.dagrun_timeout = dagrun_timeout and duration("dagrun_timeout", dagrun_timeout)
        self.fail_fast = fail_fast or fail_stop
        self.is_paused_upon_creation = is_paused_upon_creation
        self.on_success_callback = on_success_callback
        self.on_failure_callback = on_failure_callback
        self.template_searchpath = [str(path) for path in as_list(template_searchpath)] or None
        self.template_undefined = template_undefined
        self.user_defined_macros = user_defined_macros
        self.user_defined_filters = user_defined_filters
        self.jinja_environment_kwargs = jinja_environment_kwargs
        self.render_template_as_native_obj = render_template_as_native_obj
        self.auto_register = auto_register
        self.task_isolation = self._checked_isolation(task_isolation)
        self.description = description
        self.tags = self._checked_tags(tags)
        self.dag_display_name = dag_display_name or self.dag_id
        self.owner_links = dict(owner_links or {})
        self.default_view, self.orientation = default_view, orientation
        self.sla_miss_callback, self.deadline = sla_miss_callback, deadline
        self.access_control, self.allowed_run_types = access_control, allowed_run_types
        if disable_bundle_versioning is None:
            disable_bundle_versioning = settings.UNPINNED_RUNS.get()
        self.disable_bundle_versioning = disable_bundle_versioning
        self.rerun_with_latest_version = rerun_with_latest_version

        self.fileloc = full_filepath or scope.current_path()
        self.doc_md = documentation.text_of(doc_md, self.fileloc)
        self.task_dict = {}
        self.edge_info = {}
        self._line = scope.current_line()
        self._uses_old_arguments = schedule_interval is not NOTSET or bool(
            timetable or concurrency or fail_stop or full_filepath or default_view or orientation
        )
        # Read here, once, and not by every task and every attempt.
        self._configured_defaults = configured_defaults()
        self._max_xcom_bytes = settings.MAX_XCOM_BYTES.get()
        self._max_rendered_field = settings.MAX_RENDERED_FIELD.get()
        self._clears_state = settings.CLEAR_STATE_ON_SUCCESS.get()
        self._made_runs = []
        self._ids = Namespace(self.dag_id)
        self.task_group = TaskGroup(None, dag=self)

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    if not TYPE_CHECKING:  # or every misspelt attribute would pass the type check

        def __getattr__(self, name):
            if instead := _INSTEAD.get(name):
                raise AttributeError(f"DAG.{name} is not supported by Tradewind. {instead}")
            return object.__getattribute__(self, name)

    def __rshift__(self, tasks: Tasks) -> Tasks:
        """Airflow 1.10's `dag >> task`, by which a task joins the DAG."""
        self.add_tasks(as_list(tasks))
        return tasks

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Macros are often modules, which cannot be copied.
        for shared in (self.user_defined_macros, self.user_defined_filters):
            memo[id(shared)] = shared
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __enter__(self) -> Self:
        scope.open_dags.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        scope.open_dags.pop()
        if self.auto_register and (file := scope.current_file()):
            file.registered.append(self)

    @property
    def airflow_rules(self) -> Rules:
        """The major release of Airflow whose behaviour this DAG gets."""
        return self._rule_set.major

    @property
    def schedule_interval(self) -> object:
        return self.schedule if self._assigned_interval is NOTSET else self._assigned_interval

    @schedule_interval.setter
    def schedule_interval(self, value: object) -> None:
        """As on Airflow 2, the timetable stays as it is. The loader warns of that."""
        self._assigned_interval = value

    @property
    def concurrency(self) -> int:
        return self.max_active_tasks

    @concurrency.setter
    def concurrency(self, value: int) -> None:
        self.max_active_tasks = value

    @property
    def folder(self) -> str:
        return str(Path(self.fileloc).parent)

    @property
    def relative_fileloc(self) -> str:
        return self.fileloc.removeprefix(f"{dag_folder.get()}/")

    filepath = relative_fileloc

    @property
    def full_filepath(self) -> str:
        return self.fileloc

    @full_filepath.setter
    def full_filepath(self, path: str) -> None:
        self.fileloc = path

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def owner(self) -> str:
        return ", ".join(dict.fromkeys(task.owner for task in self.tasks))

    @property
    def task(self) -> Callable[..., Any]:
        """`@dag.task` is `@task`, for this DAG."""
        return functools.partial(resolve_name("tradewind.operators.decorators:task"), dag=self)

    def add_task(self, task: AbstractOperator) -> None:
        if task._dag is self:
            return
        if task._dag is not None:
            raise AirflowException(
                f"Task {task.task_id!r} belongs to DAG {task.dag_id!r}, so it cannot join DAG "
                f"{self.dag_id!r} or be connected to its tasks. Create one task for each DAG."
            )
        self._ids.take(task.task_id)
        task._dag, self.task_dict[task.task_id] = self, task
        task.task_group = task.task_group or self.task_group
        task.task_group.children[task.task_id] = task
        task.start_date = max(filter(None, (task.start_date, self.start_date)), default=None)
        task.end_date = min(filter(None, (task.end_date, self.end_date)), default=None)
        if task.ignore_first_depends_on_past is None:
            task.ignore_first_depends_on_past = self.airflow_rules == 2

    def add_tasks(self, tasks: Iterable[AbstractOperator]) -> None:
        for task in tasks:
            self.add_task(task)

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        """A task argument whose value is the run's param of this name."""
        if default is not NOTSET:
            self.params[name] = default
        return DagParam(name)

    def get_template_env(self, *, force_sandboxed: bool = False) -> jinja2.Environment:
        """With `force_sandboxed`, one that renders text even if the DAG renders native values."""
        return templates.environment(
            self, self.render_template_as_native_obj and not force_sandboxed
        )

    def resolve_template_files(self) -> None:
        for task in self.tasks:
            if not task.get_needs_expansion():
                task.resolve_template_files()

    def partial_subset(
        self,
        task_ids: str | re.Pattern[str] | Iterable[str] = (),
        include_downstream: bool = False,
        include_upstream: bool = True,
        include_direct_upstream: bool = False,
        depth: int | None = None,
        *,
        task_ids_or_regex: str | re.Pattern[str] | Iterable[str] = (),  # the older spelling
    ) -> Self:
        """A copy with the tasks that are listed or that a pattern matches, and their relatives."""
        wanted = task_ids or task_ids_or_regex
        if isinstance(wanted, str | re.Pattern):
            wanted = filter(re.compile(wanted).search, self.task_dict)
        chosen = set(wanted) & self.task_dict.keys()
        matched = list(map(self.get_task, chosen))
        if include_downstream:
            chosen |= subsets.relatives(matched, upstream=False, depth=depth)
        if include_upstream:
            chosen |= subsets.relatives(matched, upstream=True, depth=depth)
        if any(task.is_setup for task in self.tasks):
            chosen = chosen.union(*map(subsets.setups_and_teardowns, map(self.get_task, chosen)))
        if include_direct_upstream:
            chosen |= subsets.relatives(map(self.get_task, chosen), upstream=True, depth=1)
        return subsets.with_only(self, chosen)

    sub_dag = partial_subset

    def _set_dates(self, start_date: datetime | None, end_date: datetime | None) -> None:
        defaults = self.default_args
        first = start_date or defaults.get("start_date")
        zone = getattr(timezone.parse(first) if isinstance(first, str) else first, "tzinfo", None)
        self.timezone: tzinfo = zone or timezone.default_timezone()
        for name in defaults.keys() & {"start_date", "end_date"}:
            date = defaults[name]
            if isinstance(date, str):
                date = timezone.parse(date, self.timezone)
            elif isinstance(date, datetime) and timezone.is_naive(date):
                date = date.replace(tzinfo=self.timezone)
            defaults[name] = utc_date(f"{name} in default_args", date)
        if self.airflow_rules == 3:
            start_date = start_date or defaults.get("start_date")
        self.start_date = utc_date(f"start_date of DAG {self.dag_id!r}", start_date)
        self.end_date = utc_date(f"end_date of DAG {self.dag_id!r}", end_date)

    def _set_schedule(self, catchup: bool | None, *spellings: object) -> None:
        given = [value for value in spellings if value is not NOTSET]
        if len(given) > 1:
            raise ValueError(
                f"DAG {self.dag_id!r} has more than one of schedule, schedule_interval and "
                "timetable. Keep only schedule."
            )
        self._schedule_given, self._catchup_given = bool(given), catchup is not None
        by_default = timedelta(days=1) if self.airflow_rules == 2 else None
        self.schedule = given[0] if given else by_default
        default_of = self._rule_set.default_of
        self.catchup = default_of(settings.CATCHUP_BY_DEFAULT) if catchup is None else catchup
        self.timetable = create_timetable(
            self.schedule,
            self.timezone,
            cron_intervals=default_of(settings.CREATE_CRON_DATA_INTERVALS),
            delta_intervals=default_of(settings.CREATE_DELTA_DATA_INTERVALS),
        )

    def _set_limits(self, tasks: int | None, runs: int | None, failures: int | None) -> None:
        self.max_active_tasks = settings.MAX_ACTIVE_TASKS_PER_DAG.get() if tasks is None else tasks
        self.max_active_runs = settings.MAX_ACTIVE_RUNS_PER_DAG.get() if runs is None else runs
        self.max_consecutive_failed_dag_runs = (
            settings.MAX_CONSECUTIVE_FAILED_RUNS.get() if failures is None else failures
        )

    def _checked_isolation(self, given: str | None) -> str:
        setting = settings.TASK_ISOLATION
        try:
            return setting.get() if given is None else setting.parse(str(given).strip())
        except ValueError as error:
            raise ValueError(
                f"task_isolation of DAG {self.dag_id!r} must be {error}, not {given!r}."
            ) from None

    def _checked_tags(self, tags: Collection[str] | None) -> list[str]:
        for tag in (found := as_list(tags)):
            if not isinstance(tag, str) or len(tag) > _MAX_TAG_LENGTH:
                raise ValueError(
                    f"Each tag of DAG {self.dag_id!r} must be a string of at most "
                    f"{_MAX_TAG_LENGTH} characters, unlike {tag!r}."
                )
        return list(dict.fromkeys(found))

    def _unknown_argument(self, name: str) -> TypeError:
        if name in OPTION_NAMES:
            hint = " It is an argument of tasks: move it into default_args."
        else:
            hint = did_you_mean(name, keywords_of(DAG.__init__)) or " Remove it."
        return TypeError(f"DAG {self.dag_id!r} takes no argument {name!r}.{hint}")

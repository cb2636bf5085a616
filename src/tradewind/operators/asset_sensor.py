"""Waiting for asset events in the middle of a run."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar, Literal

from tradewind.sdk.assets import Asset, AssetAlias, AssetRef
from tradewind.sdk.context import Context
from tradewind.sdk.execution.asset_events import AssetEvent
from tradewind.sdk.references import Reference
from tradewind.sdk.sensor import BaseSensorOperator, PokeReturnValue

Bound = datetime | str | Reference | None

_SOURCES = ("source_dag_id", "source_run_id", "source_task_id", "source_map_index")


@dataclass(kw_only=True)
class AssetEventTimeBound(Reference):
    """One of the run's times, plus `offset`."""

    _of_run: ClassVar[str]
    offset: timedelta = timedelta()

    def resolve(self, context: Context) -> datetime:
        moment: datetime | None = getattr(context["dag_run"], self._of_run)
        if moment is None:
            raise ValueError(f"This run has no {self._of_run}. Bound the events by RunAfter().")
        return moment + self.offset


class RunStart(AssetEventTimeBound):
    _of_run = "start_date"


class RunAfter(AssetEventTimeBound):
    _of_run = "run_after"


class LogicalDate(AssetEventTimeBound):
    _of_run = "logical_date"


class DataIntervalStart(AssetEventTimeBound):
    _of_run = "data_interval_start"


class DataIntervalEnd(AssetEventTimeBound):
    _of_run = "data_interval_end"


class AssetEventSensor(BaseSensorOperator):
    """Waits until `expected_count` events match. They are its XCom."""

    template_fields: Collection[str] = ("after", "before", "extra")
    _remembers_nothing = True
    _fixed_fields = template_fields

    def __init__(
        self,
        *,
        asset: Asset | AssetRef | AssetAlias,
        after: Bound = None,
        before: Bound = None,
        extra: Mapping[str, Any] | None = None,
        ascending: bool = True,
        limit: int | None = None,
        expected_count: int = 1,
        count_policy: Literal["minimum", "exact"] = "minimum",
        process_result: Callable[[list[AssetEvent]], list[Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not (after or before or extra):
            raise ValueError(
                f"Any event in history would satisfy sensor {self.task_id!r}. "
                "Give it after, before or extra."
            )
        if count_policy not in ("minimum", "exact"):
            raise ValueError(f"count_policy must be 'minimum' or 'exact', not {count_policy!r}.")
        self.asset, self.after, self.before, self.extra = asset, after, before, extra
        self.ascending, self.limit, self.process_result = ascending, limit, process_result
        self.expected_count, self.count_policy = expected_count, count_policy
        self.inlets = [*self.inlets, asset]

    def poke(self, context: Context) -> PokeReturnValue:
        history = context["inlet_events"][self.asset].ascending(self.ascending)
        history = history.after(self.after) if self.after else history
        history = history.before(self.before) if self.before else history
        wanted = (self.extra or {}).items()
        events = [each for each in history if wanted <= each.extra.items()][: self.limit]
        events = self.process_result(events) if self.process_result else events
        self.log.info("Found %d of %d events.", len(events), self.expected_count)
        surplus = len(events) - self.expected_count
        is_done = surplus == 0 if self.count_policy == "exact" else surplus >= 0
        return PokeReturnValue(is_done, [_plain(event) for event in events])


def _plain(event: object) -> object:
    if not isinstance(event, AssetEvent):
        return event
    sources = {name: value for name, value in vars(event).items() if name in _SOURCES}
    asset = {"name": event.asset.name, "uri": event.uri, "group": event.asset.group}
    timestamp = event.timestamp.isoformat()
    return {"id": event.id, "timestamp": timestamp, "extra": event.extra, "asset": asset, **sources}

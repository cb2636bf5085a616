"""What a DAG's `deadline` is written with. The loader checks it, so a slip fails only its DAG."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta
from typing import Any, NoReturn

from tradewind.model.spec import MAX_ID_LENGTH, Reference
from tradewind.model.text import storable

_RUNS_TO_AVERAGE = 10


@dataclass
class Callback:
    callback_callable: Callable[..., Any] | str  # or its dotted path
    kwargs: dict[str, Any] | None = None


class AsyncCallback(Callback):
    """An `async` function, or a notifier's class."""


@dataclass
class SyncCallback(Callback):
    executor: str | None = None


@dataclass(frozen=True)
class BuiltInReference:
    kind: Reference
    _: KW_ONLY
    moment: datetime | None = None
    max_runs: int = 0
    min_runs: int = 0


class _OnlyBuiltIn(type):
    def __getattr__(cls, name: str) -> NoReturn:
        raise AttributeError(
            f"DeadlineReference.{name} is not supported by Tradewind, whose scheduler runs no "
            f"custom references. Use one of {', '.join(Reference)}."
        )


class DeadlineReference(metaclass=_OnlyBuiltIn):
    DAGRUN_LOGICAL_DATE = BuiltInReference(Reference.LOGICAL_DATE)
    DAGRUN_QUEUED_AT = BuiltInReference(Reference.QUEUED_AT)

    @staticmethod
    def FIXED_DATETIME(dt: datetime) -> BuiltInReference:
        return BuiltInReference(Reference.FIXED, moment=dt)

    @staticmethod
    def AVERAGE_RUNTIME(max_runs: int = 0, min_runs: int | None = None) -> BuiltInReference:
        most = max_runs or _RUNS_TO_AVERAGE
        least = most if min_runs is None else min_runs
        return BuiltInReference(Reference.AVERAGE_RUNTIME, max_runs=most, min_runs=least)


@dataclass
class DeadlineAlert:
    reference: BuiltInReference
    interval: timedelta
    callback: Callback
    name: str | None = None


def by_subject(alerts: Sequence[DeadlineAlert]) -> dict[str, DeadlineAlert]:
    """A miss is stored under its subject, so that must survive a change of the interval."""
    named = {}
    seen: Counter[str] = Counter()
    for alert in alerts:
        name = storable(str(alert.name or alert.reference.kind))[: MAX_ID_LENGTH - 20]
        seen[name] += 1
        named[f"deadline {name}" + (f" #{seen[name]}" if seen[name] > 1 else "")] = alert
    return named

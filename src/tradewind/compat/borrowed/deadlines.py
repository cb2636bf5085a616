"""What a DAG's `deadline` is written with. The loader warns of that argument."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any


@dataclass
class Callback:
    callback_callable: Callable[..., Any] | type | str
    kwargs: dict[str, Any] | None = None
    executor: str | None = None


@dataclass(frozen=True)
class Reference:
    kind: str
    arguments: tuple[object, ...] = ()


class DeadlineReference:
    DAGRUN_LOGICAL_DATE = Reference("logical date")
    DAGRUN_QUEUED_AT = Reference("queued at")

    @staticmethod
    def FIXED_DATETIME(dt: datetime) -> Reference:
        return Reference("fixed", (dt,))

    @staticmethod
    def AVERAGE_RUNTIME(max_runs: int = 0, min_runs: int | None = None) -> Reference:
        return Reference("average runtime", (max_runs, min_runs))


@dataclass
class DeadlineAlert:
    reference: Reference
    interval: timedelta
    callback: Callback
    name: str | None = None

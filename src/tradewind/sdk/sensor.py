"""The base class of sensors: tasks that wait for something to become true."""

import random
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from tradewind.config import settings
from tradewind.protocol.requests import GetStartOfTry
from tradewind.protocol.runtime import ask
from tradewind.sdk import timezone
from tradewind.sdk.arguments import duration
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    TaskDeferralTimeout,
)
from tradewind.sdk.memory import Snapshot, texts_in
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.pausing import TaskPaused, may_pause, rest
from tradewind.sdk.triggers import BaseTrigger

_MODES = ("poke", "reschedule")
_MOST_DOUBLINGS = 40
_DIGESTS = 2**16  # enough to notice a change, and too few to give a password away


@dataclass
class PokeReturnValue:
    """The answer of a `poke` that also has an XCom to leave."""

    is_done: bool
    xcom_value: Any = None

    def __bool__(self) -> bool:
        return bool(self.is_done)


class BaseSensorOperator(BaseOperator):
    """Calls `poke` until it is true. In `reschedule` mode it holds no slot between calls.

    `soft_fail` turns a timeout into a skip, `never_fail` any error into a skip, and `silent_fail`
    an error into another poke.
    """

    # A built-in sensor sets this, and then holds no slot between pokes in either mode.
    _remembers_nothing = False
    # Fields that a new process must not render or compute afresh, as they may come out otherwise.
    _fixed_fields: Collection[str] = ()
    __memory: Snapshot | None = None

    def __init__(
        self,
        *,
        poke_interval: timedelta | float = 60,
        timeout: timedelta | float | None = None,
        mode: str = "poke",
        exponential_backoff: bool = False,
        max_wait: timedelta | float | None = None,
        soft_fail: bool = False,
        silent_fail: bool = False,
        never_fail: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if mode not in _MODES:
            raise ValueError(
                f"mode of sensor {self.task_id!r} must be 'poke' or 'reschedule', not {mode!r}."
            )
        if soft_fail and never_fail:
            raise ValueError(f"Give sensor {self.task_id!r} soft_fail or never_fail, not both.")
        self.poke_interval = self.__seconds("poke_interval", poke_interval)
        self.timeout = self.__seconds(
            "timeout", settings.DEFAULT_SENSOR_TIMEOUT.get() if timeout is None else timeout
        )
        self.mode = mode
        self.exponential_backoff = exponential_backoff
        self.max_wait = self._optional_duration("max_wait", max_wait)
        self.soft_fail, self.silent_fail, self.never_fail = soft_fail, silent_fail, never_fail

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    @property
    def _waits_off_the_clock(self) -> bool:
        """Each poke then gets the whole of `execution_timeout`."""
        return self.reschedule

    def poke(self, context: Context) -> bool | PokeReturnValue:
        """Whether the wait is over."""
        raise NotImplementedError(f"{self.task_type} must define poke(self, context).")

    def execute(self, context: Context) -> Any:
        pauses = self.reschedule or self._may_pause(context)
        ti = context.get("ti") if pauses else None
        started, pokes = (ti.start_date, ti.reschedules) if ti else (timezone.utcnow(), 0)
        if ti and self.reschedule:
            started = self.__start_of_first_try(ti) or started
        while not (answer := self._poke_once(context)):
            waited = (timezone.utcnow() - started).total_seconds()
            if waited > self.timeout:
                ending = AirflowSkipException if self._fails_softly else AirflowSensorTimeout
                raise ending(f"Still waiting after {waited:.1f} s; timeout is {self.timeout:g} s.")
            pause = self._pause_after(pokes, remaining=self.timeout - waited)
            self._wait(context, timezone.utcnow() + timedelta(seconds=pause), started)
            pokes += 1
        return answer.xcom_value if isinstance(answer, PokeReturnValue) else None

    def resume_execution(
        self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context
    ) -> Any:
        try:
            return super().resume_execution(next_method, next_kwargs, context)
        except AirflowException as error:
            if self._fails_softly:
                raise AirflowSkipException(str(error)) from error
            if isinstance(error, TaskDeferralTimeout):
                raise AirflowSensorTimeout(str(error)) from error
            raise

    def _next_sign(self, context: Context) -> datetime | BaseTrigger | None:
        """The moment, or the event, before which there is no point in poking again."""
        return None

    def _prepare_attempt(self, context: Context) -> None:
        if self._may_pause(context) and not self.reschedule:
            self.__ours = {"_log", *vars(self)}
            self.__memory = self.__snapshot(context)

    def _go_on(self, context: Context, fields: Mapping[str, Any], digest: int = 0) -> Any:
        vars(self).update(fields)
        if self.reschedule or digest == self.__digest():
            self._prepare_attempt(context)
        else:
            self.log.info("This sensor keeps its slot from now on, as its templates vary.")
            self.__memory = None
        return BaseSensorOperator.execute(self, context)

    def _may_pause(self, context: Context) -> bool:
        return self._remembers_nothing and may_pause(self, context, "execute", "poke")

    def _wait(self, context: Context, next_poke: datetime, started: datetime) -> None:
        if self.__memory and not self.__memory.matches(self.__snapshot(context)):
            self.log.info("This sensor keeps its slot, as it has left something in memory.")
            self.__memory = None
        if self.__memory or (self.reschedule and self._may_pause(context)):
            self.__pause(self._next_sign(context), next_poke, self.__last_poke(started))
        if self.reschedule:
            raise AirflowRescheduleException(next_poke)
        rest(max((next_poke - timezone.utcnow()).total_seconds(), 0))

    def __pause(
        self, sign: datetime | BaseTrigger | None, next_poke: datetime, last_poke: datetime
    ) -> None:
        fields = () if self.reschedule else self._fixed_fields
        kwargs = {
            "fields": {name: getattr(self, name) for name in fields},
            "digest": self.__digest(),
        }
        if isinstance(sign, BaseTrigger):
            raise TaskPaused("_go_on", kwargs, until=last_poke, hint=sign)
        until = min(sign, last_poke) if sign else next_poke
        if self.reschedule:
            raise AirflowRescheduleException(until)
        raise TaskPaused("_go_on", kwargs, until=until)

    def __start_of_first_try(self, ti: Any) -> datetime | None:
        """On Airflow 2, the timeout of a sensor that reschedules runs on through its retries."""
        first = ti.max_tries - self.retries + 1
        if ti.try_number <= first or self.dag.airflow_rules != 2:
            return None
        return ask(GetStartOfTry(task=(ti.dag_run.id, ti.task_id, ti.map_index), try_number=first))

    def __last_poke(self, started: datetime) -> datetime:
        """A sensor gives up at its first poke after the timeout, and not at the timeout itself."""
        step = 0 if self.exponential_backoff else self.poke_interval
        seconds = (self.timeout // step + 1) * step if step else self.timeout
        return started + timedelta(seconds=seconds)

    def __digest(self) -> int:
        """Of the rendered text, which may hold a secret and so is not stored itself."""
        fields = [getattr(self, name) for name in self.template_fields]
        return zlib.crc32("\0".join(texts_in(fields)).encode(errors="replace")) % _DIGESTS

    def __snapshot(self, context: Context) -> Snapshot:
        attributes = (
            value
            for name, value in vars(self).items()
            if not (name.startswith("_") and (name in self.__ours or "__" in name))
            and not name.endswith("_callback")
            and not isinstance(getattr(type(self), name, None), cached_property)
        )
        return Snapshot([*attributes, context["params"], context["dag_run"].conf])

    @property
    def _fails_softly(self) -> bool:
        return self.soft_fail or self.never_fail

    def _poke_once(self, context: Context) -> bool | PokeReturnValue:
        try:
            return self.poke(context)
        except (AirflowSensorTimeout, AirflowTaskTimeout, AirflowFailException) as error:
            if self._fails_softly:
                raise AirflowSkipException(str(error)) from error
            raise
        except AirflowSkipException:
            raise
        except Exception as error:
            if self.silent_fail:
                self.log.warning("The poke failed, and will be tried again: %r", error)
                return False
            if self.never_fail:
                raise AirflowSkipException(repr(error)) from error
            raise

    def _pause_after(self, pokes: int, remaining: float) -> float:
        if not self.exponential_backoff:
            return self.poke_interval
        # Spread out, so that sensors which began together do not poke together.
        pause = self.poke_interval * 2.0 ** min(pokes, _MOST_DOUBLINGS) * random.uniform(0.5, 1)
        return min(pause, remaining, self.max_wait.total_seconds() if self.max_wait else pause)

    def __seconds(self, name: str, value: timedelta | float) -> float:
        seconds = duration(f"{name} of sensor {self.task_id!r}", value).total_seconds()
        if seconds < 0:
            raise ValueError(f"{name} of sensor {self.task_id!r} cannot be negative.")
        return seconds

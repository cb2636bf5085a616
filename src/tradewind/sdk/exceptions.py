"""The exceptions that DAG code raises and catches, under Airflow's names."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any


class AirflowException(Exception):
    """The base of the errors that Airflow's interface defines."""


class AirflowBadRequest(AirflowException):
    """What was asked for makes no sense."""


class AirflowNotFoundException(AirflowException):
    """A named thing, such as a Connection, does not exist."""


class AirflowConfigException(AirflowException):
    """A setting is missing or unusable."""


class AirflowRuntimeError(AirflowException):
    """A running task asked for something, such as a Variable, that it could not get."""


class AirflowOptionalProviderFeatureException(AirflowException):
    """A feature of a provider needs a package that is not installed."""


class AirflowSkipException(AirflowException):
    """Raise this to end the task as skipped."""


class AirflowFailException(AirflowException):
    """Raise this to fail the task without using its remaining retries."""


class UnsupportedFeature(AirflowFailException):
    """The code uses a part of Airflow that Tradewind lacks. A retry would not help."""


class AirflowSensorTimeout(AirflowException):
    """A sensor waited longer than its `timeout`. It is not retried."""


class AirflowRescheduleException(AirflowException):
    """Raise this to give up the slot and start the same try again at `reschedule_date`."""

    def __init__(self, reschedule_date: datetime) -> None:
        super().__init__(reschedule_date)
        self.reschedule_date = reschedule_date


class AirflowTaskTimeout(BaseException):
    """The task outlasted its `execution_timeout`. `except Exception` does not swallow this."""


class AirflowTaskTerminated(BaseException):
    """The task was stopped from outside. `except Exception` does not swallow this."""


class TaskDeferred(BaseException):
    """Ends the process, to call `method_name` in a new one once `trigger` has fired."""

    def __init__(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> None:
        super().__init__()
        self.trigger = trigger
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout


class TaskDeferralError(AirflowException):
    """The trigger that a task waited on failed."""


class TaskDeferralTimeout(TaskDeferralError):
    """The trigger did not fire within the `timeout` given to `defer`."""


class AirflowDagCycleException(AirflowException):
    """A DAG's dependencies lead in a circle."""

    task_ids: Sequence[str] = ()  # those on the circle


class AirflowTimetableInvalid(AirflowException):
    """A schedule cannot be understood."""


class DuplicateTaskIdFound(AirflowException):
    """Two tasks or groups of one DAG have the same id."""


class TaskNotFound(AirflowNotFoundException):
    """The DAG has no task of that id."""


class DagNotFound(AirflowNotFoundException):
    """There is no DAG of that id."""


class DagRunNotFound(AirflowNotFoundException):
    """The DAG has no such run."""


class XComNotFound(AirflowException):
    """A task's argument refers to an XCom that was never pushed."""


class ParamValidationError(AirflowException, ValueError):
    """A value breaks the schema of its Param."""


class AirflowProviderDeprecationWarning(DeprecationWarning):
    """A provider's feature is on its way out."""


class RemovedInAirflow3Warning(DeprecationWarning):
    """Kept for the warning filters that name it."""


class RemovedInAirflow4Warning(DeprecationWarning):
    """Kept for the warning filters that name it."""

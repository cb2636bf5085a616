"""The errors of the built-in operators, under Airflow's names."""

from tradewind.sdk.exceptions import AirflowException


class AirflowExternalTaskSensorException(AirflowException):
    """The base of the errors of `ExternalTaskSensor`."""


class ExternalDagNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalDagDeletedError(ExternalDagNotFoundError):
    """Kept for the `except` clauses that name it: a DAG whose file has gone is not found."""


class ExternalTaskNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskGroupNotFoundError(AirflowExternalTaskSensorException):
    pass


class ExternalDagFailedError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskFailedError(AirflowExternalTaskSensorException):
    pass


class ExternalTaskGroupFailedError(AirflowExternalTaskSensorException):
    pass


class DuplicateStateError(AirflowExternalTaskSensorException):
    """One state is in two of `allowed_states`, `skipped_states` and `failed_states`."""


class DagIsPaused(AirflowException):
    pass


class HITLTriggerEventError(Exception):
    """A question to a person has ended without an answer."""


class HITLTimeoutError(HITLTriggerEventError):
    pass


class HITLRejectException(AirflowException):
    pass

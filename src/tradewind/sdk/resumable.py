"""Operators whose retry goes back to the job that an earlier try submitted."""

from abc import ABC, abstractmethod
from typing import Any

from tradewind.sdk.context import Context
from tradewind.sdk.logs import LoggingMixin


class ResumableJobMixin(ABC):
    """Put it before `BaseOperator` among the bases, and call `execute_resumable` from `execute`."""

    external_id_key = "remote_job_id"

    def __init__(self, *, durable: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.durable = durable

    def execute_resumable(self, context: Context) -> Any:
        store = context.get("task_state_store") if self.durable else None
        if store and (job := store.get(self.external_id_key)):
            status = self.get_job_status(job, context)
            LoggingMixin.logger().info("An earlier try submitted job %s, which is %s.", job, status)
            if self.is_job_active(status):
                self.poll_until_complete(job, context)
                return self.get_job_result(job, context)
            if self.is_job_succeeded(status):
                return self.get_job_result(job, context)
        job = self.submit_job(context)
        if store and job is not None:
            store.set(self.external_id_key, job)
        self.poll_until_complete(job, context)
        return self.get_job_result(job, context)

    @abstractmethod
    def submit_job(self, context: Context) -> Any:
        """Start the job, and give its id."""

    @abstractmethod
    def get_job_status(self, external_id: Any, context: Context) -> str: ...

    @abstractmethod
    def is_job_active(self, status: str) -> bool: ...

    @abstractmethod
    def is_job_succeeded(self, status: str) -> bool: ...

    @abstractmethod
    def poll_until_complete(self, external_id: Any, context: Context) -> None:
        """Return when the job has succeeded, and raise if it fails."""

    @abstractmethod
    def get_job_result(self, external_id: Any, context: Context) -> Any: ...

"""Triggers: the waits of deferred tasks, and the watchers of assets."""

from collections.abc import AsyncIterator, Hashable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar

from tradewind.model.states import TaskState
from tradewind.sdk.logs import LoggingMixin

if TYPE_CHECKING:
    from tradewind.sdk.execution.task_instance import TaskInstance


@dataclass
class TriggerEvent:
    """The end of a wait. The task's method gets `payload` as `event`."""

    payload: Any


class BaseTaskEndEvent(TriggerEvent):
    """Decides the task's state, so that its method is not called."""

    task_instance_state: ClassVar[TaskState]

    def __init__(self, *, xcoms: Mapping[str, Any] | None = None) -> None:
        super().__init__(self.task_instance_state.value)
        self.xcoms = xcoms


class TaskSuccessEvent(BaseTaskEndEvent):
    task_instance_state = TaskState.SUCCESS


class TaskFailedEvent(BaseTaskEndEvent):
    task_instance_state = TaskState.FAILED


class TaskSkippedEvent(BaseTaskEndEvent):
    task_instance_state = TaskState.SKIPPED


@dataclass
class StartTriggerArgs:
    """The wait with which an operator begins, in place of `execute`, if `start_from_trigger`."""

    trigger_cls: str
    next_method: str
    trigger_kwargs: dict[str, Any] | None = None
    next_kwargs: dict[str, Any] | None = None
    timeout: timedelta | None = None


class BaseTrigger(LoggingMixin):
    task_instance: "TaskInstance | None" = None  # the task that waits, once the trigger runs

    def __init__(self, **kwargs: Any) -> None:
        """Subclasses pass up whatever they do not know; none of it has a meaning here."""
        super().__init__()

    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The import path of this class, and the arguments that make this trigger again."""
        raise NotImplementedError(f"{type(self).__name__} must define serialize(self).")

    def run(self) -> AsyncIterator[TriggerEvent]:
        """An `async` generator that yields an event when the wait is over."""
        raise NotImplementedError(f"{type(self).__name__} must define `async def run(self)`.")

    async def cleanup(self) -> None:
        """Called when the wait has ended, for whatever reason."""

    async def on_kill(self) -> None:
        """Called before `cleanup` if the task was stopped: cancel what it started elsewhere."""


class BaseEventTrigger(BaseTrigger):
    """A trigger for an `AssetWatcher`. It is run again whenever it ends."""

    def shared_stream_key(self) -> Hashable | None:
        return None

    @classmethod
    def open_shared_stream(cls, kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        raise NotImplementedError(f"{cls.__name__} must define `async def run(self)`.")

    def filter_shared_stream(self, shared_stream: AsyncIterator[Any]) -> AsyncIterator[Any]:
        return shared_stream

    def run(self) -> AsyncIterator[TriggerEvent]:
        """Each trigger opens the stream for itself."""
        return self.filter_shared_stream(self.open_shared_stream(self.serialize()[1]))

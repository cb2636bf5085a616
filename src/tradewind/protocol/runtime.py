"""The one way out of user code: `ask` puts a request to whoever runs this process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from tradewind.model.errors import TradewindError
from tradewind.model.secrets import known
from tradewind.protocol.notices import Notice
from tradewind.protocol.requests import Mask, Reply, Request


class RequestFailed(TradewindError):
    """The request was refused, or the store could not answer it."""


class NoRuntime(RequestFailed):
    """Tradewind did not start this process, so there is nobody to ask."""


class Runtime(Protocol):
    def ask(self, request: Request[Reply]) -> Reply:
        """Block until the reply comes. Safe to call from any thread."""


# Not a context variable: threads that a task starts must see it too.
_current: Runtime | None = None


def ask(request: Request[Reply]) -> Reply:
    if isinstance(request, Mask):  # it may come from a virtualenv, whose errors are raised here
        known.add(request.texts)
    if _current is None:
        raise NoRuntime(
            f"{type(request).__name__} needs Tradewind's database, and Tradewind did not start "
            "this process. Run the code with `tradewind dags test` or `tradewind tasks test`."
        )
    return _current.ask(request)


def tell(notice: Notice) -> bool:
    """Whether anybody has heard it. Only the runtime of a supervised process has a `tell`."""
    if listener := getattr(_current, "tell", None):
        listener(notice)
    return listener is not None


@contextmanager
def use_runtime(runtime: Runtime) -> Iterator[None]:
    global _current
    previous, _current = _current, runtime
    try:
        yield
    finally:
        _current = previous

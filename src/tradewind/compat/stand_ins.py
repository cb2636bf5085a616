"""Names that Tradewind lacks. Each can be imported, and says what to use instead when it is used.

Many files import far more than they use, or use a name only in one task or in an annotation.
"""

from typing import Any, NoReturn

from tradewind.compat.table import table
from tradewind.sdk.exceptions import UnsupportedFeature


class StandIn(type):
    """A class, so that it also serves in `isinstance`, in `X | None` and as a base."""

    _refusal: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        task = f" (task {kwargs['task_id']!r})" if "task_id" in kwargs else ""
        raise UnsupportedFeature(cls._refusal.replace(" is not ", f"{task} is not ", 1))

    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):  # `copy`, `typing` and their like probe for these
            raise AttributeError(name)
        raise UnsupportedFeature(cls._refusal)


def stand_in(name: str, refusal: str) -> StandIn:
    return StandIn(name, (), {"_refusal": refusal, "__module__": __name__})


def __getattr__(name: str) -> StandIn:
    if not (refusal := table().refusal(name)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    made = globals()[name] = stand_in(name, refusal)
    return made

"""The default of an argument for which `None` is a meaningful value."""

from enum import Enum
from typing import Final


class ArgNotSet(Enum):
    NOTSET = "NOTSET"
    SET_DURING_EXECUTION = "SET_DURING_EXECUTION"  # by the function of a decorated task

    def __repr__(self) -> str:
        return self.name


NOTSET: Final = ArgNotSet.NOTSET
SET_DURING_EXECUTION: Final = ArgNotSet.SET_DURING_EXECUTION

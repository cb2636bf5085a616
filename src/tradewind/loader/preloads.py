"""What `bases` and `preloading` say to each other."""

import math

from msgspec import Struct

from tradewind.processes.stamps import Stamp


class Preload(Struct, frozen=True, tag=True):
    names: tuple[str, ...]  # as `libraries` gives them
    folder: str | None  # of the bundle whose files it is to serve


class Preloaded(Struct, frozen=True):
    refusal: str | None = None  # why its forks would not behave as fresh imports do
    files: dict[str, Stamp] = {}
    memory: int = 0  # bytes
    good_until: float = math.inf  # if they depend on more than `files`

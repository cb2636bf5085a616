"""Questions that a task puts to a person, and the answers."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct


class Person(Struct, frozen=True):
    id: str
    name: str


class Prompt(Struct, frozen=True, kw_only=True):
    subject: str
    body: str | None = None
    options: tuple[str, ...]
    defaults: tuple[str, ...] = ()
    multiple: bool = False
    params: str = "{}"  # as `DagSpec.params`
    assigned: tuple[Person, ...] = ()  # who may answer; anybody if empty

    def fault_in(self, chosen: Sequence[str]) -> str | None:
        offered = ", ".join(map(repr, self.options))
        if strays := [option for option in chosen if option not in self.options]:
            return f"{strays[0]!r} is not an option. Choose from {offered}."
        if not chosen or (len(chosen) > 1 and not self.multiple):
            return f"Choose {'some' if self.multiple else 'one'} of {offered}."
        return None


class Response(Struct, frozen=True, kw_only=True):
    options: tuple[str, ...]
    params: str = "{}"  # JSON, in ASCII
    by: Person | None = None  # None when the time ran out
    at: datetime

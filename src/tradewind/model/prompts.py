"""Questions that a task puts to a person, and the answers."""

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


class Response(Struct, frozen=True, kw_only=True):
    options: tuple[str, ...]
    params: str = "{}"  # JSON, in ASCII
    by: Person | None = None  # None when the time ran out
    at: datetime

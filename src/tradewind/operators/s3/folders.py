"""In the triggerer: one listing of a folder, each interval, for all who wait there."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from tradewind.operators.rounds import first_answer
from tradewind.operators.s3.access import access_for
from tradewind.operators.s3.listing import Listing
from tradewind.operators.s3.search import Finding, search
from tradewind.operators.s3.targets import Target
from tradewind.sdk.exceptions import AirflowException

Findings = dict[Target, Finding]

_folders: "WeakValueDictionary[str, Folder]" = WeakValueDictionary()


@dataclass
class _Question:
    targets: list[Target]
    is_new: bool


class Folder:
    def __init__(self, account: list[Any], identity: str, prefix: str, interval: float) -> None:
        self._account, self._identity = account, identity
        self._prefix, self._interval = prefix, interval
        self._recent: list[tuple[float, Listing]] = []

    @classmethod
    def of(cls, target: Target, account: list[Any], identity: str, interval: float) -> "Folder":
        """`account` is the arguments of `access_for`, and `identity` what they gave the task."""
        key = repr([account, identity, target.bucket, target.folder, interval])
        return _folders.setdefault(key, cls(account, identity, target.folder, interval))

    async def next_look(self, targets: list[Target], *, is_new: bool) -> Findings:
        question = _Question(targets, is_new)
        return await first_answer(self._look, question, self._interval, self, at_once=is_new)

    def _look(self, questions: Sequence[_Question]) -> list[Findings]:
        targets = {target for question in questions for target in question.targets}
        now = time.monotonic()
        self._recent = [(at, listing) for at, listing in self._recent if now - at < self._interval]
        # Only absence is taken from an earlier listing: what it has may have been moved away since.
        if all(question.is_new for question in questions) and all(map(self._was_absent, targets)):
            found = dict.fromkeys(targets, Finding())
        else:
            found = self._search(targets, now)
        return [{target: found[target] for target in question.targets} for question in questions]

    def _search(self, targets: set[Target], now: float) -> Findings:
        try:
            access = access_for(*self._account)  # each time, so that a renewed secret is taken up
        except AirflowException as error:
            return dict.fromkeys(targets, Finding(error=error))
        if access.identity != self._identity:
            differs = AirflowException("Its credentials are not those that the task has.")
            return dict.fromkeys(targets, Finding(error=differs))
        found, listing = search(access, self._prefix, targets)
        if listing:
            self._recent.append((now, listing))
        return found

    def _was_absent(self, target: Target) -> bool:
        latest = next((each for _, each in reversed(self._recent) if each.covers(target)), None)
        return latest is not None and not latest.matches_of(target)

"""Deciding by the exception whether, and when, a failed task is tried again."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum
from pkgutil import resolve_name
from typing import Self

from tradewind.sdk.arguments import as_list
from tradewind.sdk.context import Context

ExceptionName = type[BaseException] | str


class RetryAction(Enum):
    RETRY = "retry"  # as long as the task has `retries` left
    FAIL = "fail"
    DEFAULT = "default"


@dataclass(frozen=True)
class RetryDecision:
    action: RetryAction = RetryAction.DEFAULT
    retry_delay: timedelta | None = None
    reason: str | None = None

    @classmethod
    def fail(cls, reason: str | None = None) -> Self:
        return cls(RetryAction.FAIL, reason=reason)

    @classmethod
    def retry(cls, delay: timedelta | None = None, reason: str | None = None) -> Self:
        return cls(RetryAction.RETRY, delay, reason)

    @classmethod
    def default(cls) -> Self:
        return cls()


class RetryPolicy:
    """Subclass it, write `evaluate`, and give an instance as a task's `retry_policy`."""

    def evaluate(
        self,
        exception: BaseException,
        try_number: int,
        max_tries: int,
        context: Context | None = None,
    ) -> RetryDecision:
        raise NotImplementedError(f"{type(self).__name__} must define evaluate().")


@dataclass
class RetryRule:
    """`exception` is a class, its import path, or a list of those."""

    exception: ExceptionName | Sequence[ExceptionName]
    action: RetryAction = RetryAction.RETRY
    retry_delay: timedelta | None = None
    reason: str | None = None
    match_subclasses: bool = True

    def matches(self, exc: BaseException) -> bool:
        candidates = type(exc).__mro__ if self.match_subclasses else [type(exc)]
        return any(_class_of(name) in candidates for name in as_list(self.exception))


@dataclass
class ExceptionRetryPolicy(RetryPolicy):
    """The first rule that matches decides."""

    rules: Sequence[RetryRule]
    default: RetryAction = RetryAction.DEFAULT

    def evaluate(
        self,
        exception: BaseException,
        try_number: int,
        max_tries: int,
        context: Context | None = None,
    ) -> RetryDecision:
        for rule in self.rules:
            if rule.matches(exception):
                return RetryDecision(rule.action, rule.retry_delay, rule.reason)
        return RetryDecision(self.default)


def _class_of(name: ExceptionName) -> object:
    if not isinstance(name, str):
        return name
    try:
        return resolve_name(name if "." in name else f"builtins.{name}")
    except (ImportError, AttributeError) as error:
        logging.getLogger("airflow.task").warning("A retry rule is passed over: %s", error)
        return None

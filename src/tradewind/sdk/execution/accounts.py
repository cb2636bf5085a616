"""A task's rendered fields, in a form that may be stored and shown."""

import math
import os
import socket
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from tradewind.model.report import Account
from tradewind.model.secrets import MASK, Secrets, known
from tradewind.model.text import storable
from tradewind.processes.identity import login_name
from tradewind.sdk.masking import should_hide_value_for_key

_CUT = "[cut]"
_DEEPEST = 20
_LEAST_TEXT = 20
_SPELT_OUT = date, time, timedelta, Decimal, PurePath, UUID, Enum, int, float


def account_of(task: Any, room: int, links: dict[str, str]) -> Account:
    """Made last, when every secret that it has read is known. `task` is None if unrendered."""
    return Account(socket.gethostname(), login_name(), os.getpid(), fields_of(task, room), links)


def fields_of(task: Any, room: int) -> dict[str, Any]:
    try:
        names, secrets = task.template_fields if task else (), known.copy()
        secrets.add(task._secrets_in_fields() if task else ())
        return {name: _Copier(room, secrets).named(name, getattr(task, name), 0) for name in names}
    except Exception:  # a property or a container of the user's, which must not fail the task
        return {}


class _Copier:
    """Its cost is bounded by its room, however large the value."""

    def __init__(self, room: int, secrets: Secrets) -> None:
        self._room, self._secrets = room, secrets

    def named(self, name: object, value: Any, depth: int) -> Any:
        return MASK if value and should_hide_value_for_key(name) else self._copy(value, depth)

    def _copy(self, value: Any, depth: int) -> Any:
        self._room -= 1
        if value is None or isinstance(value, bool) or self._is_plain_number(value):
            return value
        if isinstance(value, (str, *_SPELT_OUT)):
            return self._text(str(value))
        if depth >= _DEEPEST:
            return _CUT
        if isinstance(value, list | tuple | set | frozenset):
            items: list[Any] = []
            for item in value:
                if self._room <= 0:
                    return [*items, _CUT]
                items.append(self._copy(item, depth + 1))
            return items
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if names := getattr(type(value), "template_fields", None):
            return self._mapping({name: getattr(value, name) for name in names}, depth)
        return f"<{type(value).__name__}>"  # its `repr` may be slow, and may hold a secret

    def _mapping(self, value: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        copy: dict[str, Any] = {}
        for key, item in value.items():
            if self._room <= 0:
                return copy | {_CUT: None}
            name = value.get("name") if key == "value" else key  # as in a pod's environment
            copy[self._text(str(key))] = self.named(name, item, depth + 1)
        return copy

    def _text(self, text: str) -> str:
        shown = storable(self._secrets.hide(text), max(self._room, _LEAST_TEXT))
        self._room -= len(shown)
        return shown

    def _is_plain_number(self, value: Any) -> bool:
        is_small = type(value) in (int, float) and abs(value) < 2**63 and math.isfinite(value)
        return is_small and str(value) not in self._secrets

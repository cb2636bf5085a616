"""What a service has to say about itself in the health check."""

import json
import os
from contextlib import suppress
from typing import Any

from tradewind.config.sources import home


class Condition:
    def __init__(self, service: str) -> None:
        self._path = home() / "run" / f"{service}.json"

    def write(self, details: dict[str, object]) -> None:
        with suppress(OSError):  # a full disk is no reason to stop working
            draft = self._path.with_suffix(".new")
            draft.write_text(json.dumps({"pid": os.getpid(), **details}))
            draft.replace(self._path)

    def read(self, pid: int | None) -> dict[str, Any]:
        """Empty unless that very process has written it."""
        with suppress(OSError, ValueError):
            details: dict[str, Any] = json.loads(self._path.read_bytes())
            if details["pid"] == pid:
                return details
        return {}

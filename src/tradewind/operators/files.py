"""Waiting for files on this machine."""

import os
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from glob import iglob
from pathlib import Path
from typing import Any

from tradewind.operators.deferrable import DataTrigger, DeferrableSensor
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowNotFoundException
from tradewind.sdk.hooks import BaseHook
from tradewind.sdk.triggers import BaseEventTrigger, TriggerEvent

DEFAULT_CONNECTION = "fs_default"


class FSHook(BaseHook):
    """A folder: `path` in a Connection's extra. `fs_default` is `/`, unless you define it."""

    conn_name_attr, default_conn_name, conn_type = "fs_conn_id", DEFAULT_CONNECTION, "fs"

    def __init__(
        self,
        fs_conn_id: str = DEFAULT_CONNECTION,
        *,
        conn_id: str | None = None,  # the older spelling
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.fs_conn_id = conn_id or fs_conn_id
        try:
            self.basepath = str(self.get_connection(self.fs_conn_id).extra_dejson.get("path", ""))
        except AirflowNotFoundException:
            if self.fs_conn_id != DEFAULT_CONNECTION:
                raise
            self.basepath = "/"

    def get_conn(self) -> None:
        """A folder needs no client."""

    def get_path(self) -> str:
        return self.basepath

    def test_connection(self) -> tuple[bool, str]:
        exists = Path(self.basepath).exists()
        return exists, f"{self.basepath} {'exists' if exists else 'does not exist'}."


@dataclass
class FileTrigger(DataTrigger):
    """Fires when the pattern matches a file, or a folder that has a file at some depth."""

    filepath: str
    recursive: bool = False
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await self._first_answer(_find_each, self, self.poke_interval, _volume_of(self.filepath))
        yield TriggerEvent(True)


@dataclass
class FileDeleteTrigger(DataTrigger, BaseEventTrigger):
    """Fires when a file exists, and deletes it."""

    filepath: str
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        path = Path(self.filepath)
        await self._first_answer(_each_is_a_file, path, self.poke_interval, _volume_of(path))
        yield TriggerEvent(True)
        path.unlink(missing_ok=True)  # only now, so that a crash cannot lose the event


@dataclass(kw_only=True)
class DirectoryFileDeleteTrigger(DataTrigger, BaseEventTrigger):
    """`FileDeleteTrigger`, for a name in a folder."""

    directory: str
    filename: str
    poke_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        path = str(Path(self.directory, self.filename))
        async for _ in FileDeleteTrigger(path, self.poke_interval).run():
            yield TriggerEvent({"filepath": path})


class FileSensor(DeferrableSensor):
    """Waits for a file, or a folder that has one. `filepath` may be a glob."""

    template_fields: Collection[str] = ("filepath", "fs_conn_id")
    _fixed_fields = template_fields

    def __init__(
        self,
        *,
        filepath: str | os.PathLike[str],
        fs_conn_id: str = DEFAULT_CONNECTION,
        recursive: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filepath, self.fs_conn_id, self.recursive = filepath, fs_conn_id, recursive

    @property
    def path(self) -> str:
        return os.path.join(FSHook(self.fs_conn_id).get_path(), self.filepath)  # noqa: PTH118

    def poke(self, context: Context) -> bool:
        found = _find(path := self.path, self.recursive)
        self.log.info(f"Found {found}." if found else f"Waiting for {path}.")
        return found is not None

    def _next_sign(self, context: Context) -> FileTrigger | None:
        """The triggerer may not see the files of a Celery worker or a pod."""
        return None if getattr(context.get("ti"), "is_remote", False) else self._trigger(context)

    def _trigger(self, context: Context) -> FileTrigger:
        return FileTrigger(self.path, self.recursive, self.poke_interval)


def _find(pattern: str, recursive: bool) -> str | None:
    for path in iglob(pattern, recursive=recursive):  # noqa: PTH207
        if os.path.isfile(path) or any(files for _, _, files in os.walk(path)):  # noqa: PTH113
            return path
    return None


def _find_each(triggers: Sequence[FileTrigger]) -> list[str | None]:
    return [_find(trigger.filepath, trigger.recursive) for trigger in triggers]


def _each_is_a_file(paths: Sequence[Path]) -> list[bool | None]:
    return [os.path.isfile(path) or None for path in paths]  # noqa: PTH113


def _volume_of(path: str | Path) -> tuple[str, ...]:
    """A guess that needs no look at the disk: a mount that hangs must hold up only its own."""
    return Path(path).parent.parts[:3]

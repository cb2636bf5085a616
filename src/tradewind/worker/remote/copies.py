"""Holding this machine's copies of the user's files against those that the parser has read."""

import asyncio
import logging
import socket
import time
from pathlib import Path

from tradewind.bundles.folders import Folders
from tradewind.config import settings
from tradewind.loader import footprints
from tradewind.model.code import Code
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import GetCode, GetSource
from tradewind.store.files import digest_of
from tradewind.worker.finding import CannotImport, Note, Script, in_place
from tradewind.worker.lookups import Lookups

_LOOK_AGAIN = 1.0
_NAMED_FOR = 600.0  # in health. The parser may have caught up with a file that was newer here.
_MOST_NAMED = 5


class Copies:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups, self._folders = lookups, Folders(lookups.ask)
        self._sources: dict[str, tuple[str, bytes]] = {}  # by path, with the digest
        self._differing: dict[str, tuple[str | None, float]] = {}  # the digest found, and when

    def differing(self) -> list[str]:
        """The files that were lately found to differ, and have not changed since."""
        self._differing = {
            name: (digest, at)
            for name, (digest, at) in self._differing.items()
            if time.monotonic() - at < _NAMED_FOR and _digest_here(name) == digest
        }
        return sorted(self._differing)[:_MOST_NAMED]

    async def find(self, launch: Launch, note: Note) -> Script:
        dag_id, script = launch.run.dag_id, await in_place(self._folders, launch, note)
        # Even a commit's code may import plugins, which are this machine's own copies.
        code = launch.code and await self._await_companions(launch, launch.code, note)
        if script.is_fixed:
            return script
        if not code or not (name := code.footprint.name):
            note(logging.WARNING, f"Running the server's copy of {launch.fileloc}.")
            return script._replace(source=await self._lookups.ask(GetSource(dag_id=dag_id)))
        path = footprints.path_of(name)
        if not self._agrees(name, code.latest):
            note(
                logging.WARNING,
                f"Running the server's copy of {name}, as {_fault(name)}. Bring that up to date.",
            )
        elif code.latest != code.digest:
            note(logging.WARNING, f"Running the last good version of {name}, which has an error.")
        source = await self._source(dag_id, path, code.digest)
        companions = code.footprint.companions
        return Script(str(path), source, script.folder, companions=frozenset(companions))

    async def _await_companions(self, launch: Launch, code: Code, note: Note) -> Code | None:
        """Those cannot be sent, as they are imported from the disk. A copy may be on its way."""
        dag_id, commit = launch.run.dag_id, launch.provenance.commit if launch.provenance else None
        began, is_said = time.monotonic(), False
        while stale := [n for n, d in code.footprint.companions.items() if not self._agrees(n, d)]:
            faults = "; ".join(map(_fault, stale[:_MOST_NAMED]))
            if commit and commit != code.commit:  # which may never read them, so it does not wait
                note(
                    logging.WARNING,
                    "The newest commit reads files that are not as the parser found them: "
                    f"{faults}. This run's commit may read them too. Copy them to this worker.",
                )
                break
            reader = code.footprint.name or f"DAG {dag_id!r}"
            what = f"{reader} reads files that are not as the parser found them"
            if time.monotonic() - began >= settings.FILE_SYNC_TIMEOUT.get():
                raise CannotImport(
                    f"It was not run, as {what}: {faults}. Copy them to this worker, or deliver "
                    "DAGs by a Git bundle."
                )
            if not is_said:
                note(logging.WARNING, f"Waiting, as {what}: {faults}.")
            is_said = True
            await asyncio.sleep(_LOOK_AGAIN)
            if not (newer := await self._lookups.ask(GetCode(dag_id=dag_id))):
                return None
            code = newer
        return code

    def _agrees(self, name: str, digest: str) -> bool:
        if (found := _digest_here(name)) == digest:
            self._differing.pop(name, None)
            return True
        self._differing[name] = found, time.monotonic()
        return False

    async def _source(self, dag_id: str, path: Path, digest: str) -> bytes:
        known, source = self._sources.get(str(path), (None, b""))
        if known != digest:
            source = await asyncio.to_thread(_read, path)
            if digest_of(source) != digest:
                source = await self._lookups.ask(GetSource(dag_id=dag_id))
            self._sources[str(path)] = digest_of(source), source
        return source


def _digest_here(name: str) -> str | None:
    return footprints.digest_of(footprints.path_of(name))


def _fault(name: str) -> str:
    state = "differs" if _digest_here(name) else "is missing"
    return f"{footprints.path_of(name)} {state} on {socket.gethostname()}"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""

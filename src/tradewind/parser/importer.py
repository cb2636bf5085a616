"""Importing one file in a child process, and explaining it if the child does not come back."""

import asyncio
import os
import re
import signal
from pathlib import Path

from tradewind.bundles.locating import locate
from tradewind.config import settings
from tradewind.loader.bases import Bases
from tradewind.logs import paths
from tradewind.logs.writer import LogWriter
from tradewind.model.secrets import MaskedStream, Secrets, known
from tradewind.model.spec import ImportProblem
from tradewind.model.text import storable
from tradewind.parser.messages import Enquiry, Examination, Parse, Parsed
from tradewind.processes.exits import ORPHANED, describe_exit
from tradewind.processes.forker import Child
from tradewind.protocol import wire
from tradewind.protocol.requests import Mask
from tradewind.protocol.runtime import RequestFailed
from tradewind.sdk import ambient_secrets
from tradewind.store import requests
from tradewind.store.database import Database

_BASE_MODULE = "tradewind.parser.base_process"
_PACKAGE = str(Path(__file__).parent.parent)
_FROM_CHILD = wire.requests_or(Parsed)
_EXTRA_TIME = 10.0  # for a child that is too far gone to keep its own deadline
_TAIL = 2**16
_FRAME = re.compile(r'  File "(.*)", line (\d+) in .*')


class Importer:
    def __init__(self, database: Database) -> None:
        ambient_secrets.learn()
        self._database = database
        self._timeout = max(settings.IMPORT_TIMEOUT.get(), 0) or None
        self._bases = Bases(_BASE_MODULE, f"parser {os.getpid()}")

    async def parse(
        self,
        path: Path,
        source: bytes,
        enquiry: Enquiry | None = None,
        examination: Examination | None = None,
    ) -> Parsed:
        """Raises `Unavailable` or `ChildProcessError` for failures that are not the file's."""
        found = locate(path)
        folder, provenance = (str(found.folder), found.provenance) if found else (None, None)
        # An enquiry may be about an older version, and must not wipe the log of the newest.
        log = None if enquiry else LogWriter(paths.of_import(path, provenance), afresh=True)
        tail = bytearray()

        def keep(output: bytes) -> None:
            if log:
                log.write(output)
            tail[:] = (tail + output)[-_TAIL:]

        secrets = known.copy()
        bases = self._bases  # an examination is to see all that the file imports
        base = bases.plain() if examination else await bases.best_for(str(path), source, folder)
        child = base.fork(next(bases.names), MaskedStream(secrets, keep).write)
        parsed = None
        try:
            async with asyncio.timeout(self._timeout and self._timeout + _EXTRA_TIME):
                await child.send(
                    Parse(str(path), source, self._timeout, enquiry, folder, examination)
                )
                if parsed := await self._converse(child, secrets):
                    return parsed
                code = await asyncio.shield(child.exit_code)
        except TimeoutError:
            return Parsed(problems=[ImportProblem(self._too_slow(), timed_out=True)])
        finally:
            if not parsed:
                child.signal(signal.SIGKILL)
            child.drain_output()
            child.close()
        if code == ORPHANED:
            raise ChildProcessError("the parser's base process has died")
        return Parsed(problems=[self._explain(path, code, tail.decode(errors="replace"))])

    def close(self) -> None:
        self._bases.close()

    async def _converse(self, child: Child, secrets: Secrets) -> Parsed | None:
        while message := await child.receive(_FROM_CHILD):
            if isinstance(message, Parsed):
                return message
            if isinstance(message, Mask):
                secrets.add(message.texts)
            try:
                reply = await asyncio.to_thread(requests.answer, self._database, message)
                await child.send(wire.answered(reply))
            except RequestFailed as error:
                await child.send(wire.refused(error))
        return None

    def _explain(self, path: Path, code: int, output: str) -> ImportProblem:
        _, timed_out, stacks = output.rpartition("Timeout (")
        frames = [
            frame
            for frame in _FRAME.finditer(stacks if timed_out or code < 0 else "")
            if not frame[1].startswith((_PACKAGE, "<"))
        ]
        line = next((int(frame[2]) for frame in frames if frame[1] == str(path)), None)
        traceback = storable("\n".join(frame[0] for frame in reversed(frames)))
        if timed_out:
            return ImportProblem(self._too_slow(), line, traceback, timed_out=True)
        return ImportProblem(
            f"The process that imported it {describe_exit(code)}.", line, traceback
        )

    def _too_slow(self) -> str:
        return (
            f"Importing it took more than {self._timeout:g} s. Move slow work from the top of the "
            f"file into a task, or raise {settings.IMPORT_TIMEOUT}."
        )

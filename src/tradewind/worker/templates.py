"""The supervisor's templates: processes that have imported a DAG file, ready to be forked."""

import asyncio
import logging
import os
import signal
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tradewind.config import settings
from tradewind.loader import footprints
from tradewind.loader.bases import Bases, end_of_quarter
from tradewind.loader.finding import is_archive
from tradewind.model.secrets import Secrets, known
from tradewind.model.states import AttemptKind
from tradewind.processes import stamps
from tradewind.processes.exits import ORPHANED, describe_exit
from tradewind.processes.forker import Child, Forker
from tradewind.processes.pacer import Pacer
from tradewind.protocol import wire
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import (
    GetConnection,
    GetProblems,
    GetSource,
    GetVariable,
    Mask,
    StillRead,
)
from tradewind.store.files import digest_of
from tradewind.worker.finding import CannotImport, Finder, Note, Script
from tradewind.worker.lookups import Lookups
from tradewind.worker.messages import Import, Imported
from tradewind.worker.spares import Spares

_BASE_MODULE = "tradewind.worker.base_process"
_FROM_TEMPLATE = wire.requests_or(Imported)
_WATCHED = {GetVariable: "Variable", GetConnection: "Connection"}
_MOST_STRAYS = 5


class Origin(NamedTuple):
    """Where an attempt is to be forked, and what it must then import."""

    spares: Spares
    path: str
    source: bytes | None
    secrets: Secrets  # those that it is born with
    folder: str | None = None


@dataclass
class _Template:
    source: bytes = b""
    imported: Imported = field(default_factory=Imported)
    spares: Spares | None = None
    files: dict[str, stamps.Stamp] = field(default_factory=dict)
    readings: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    secrets: Secrets = field(default_factory=lambda: known.copy())
    strays: list[str] = field(default_factory=list)  # files that it read and the parser did not
    good_until: float = 0.0
    was_used: bool = True  # since the last review

    def lacks(self, launch: Launch) -> str | None:
        tasks = self.imported.tasks.get(launch.run.dag_id)
        if tasks is None:
            return "; ".join(self.imported.problems) or f"it has no DAG {launch.run.dag_id!r}"
        if launch.task_id not in tasks and not launch.of_run:
            return f"it has no task {launch.task_id!r}"
        return None

    def is_alive(self) -> bool:
        return self.spares is None or self.spares.forker.is_open


_Importing = asyncio.Task[_Template]


class Templates:
    def __init__(self, scope: str, lookups: Lookups, find: Finder) -> None:
        self._lookups, self._find = lookups, find
        self._bases = Bases(_BASE_MODULE, scope)
        self._bases.plain()  # so that the first attempt need not wait for it
        self._bare: Spares | None = None
        self._imports: dict[Script, _Importing] = {}  # least recently used first
        self._pacer = Pacer(2 * (os.cpu_count() or 1))
        self._interval = max(settings.REPARSE_INTERVAL.get(), 1)
        self._budget = settings.TEMPLATE_MEMORY.get() * 2**20
        self._timeout = max(settings.IMPORT_TIMEOUT.get(), 0) or None

    async def origin_of(self, launch: Launch, note: Note) -> Origin:
        if launch.kind is AttemptKind.CANARY:
            return Origin(await self._bare_template(), "", None, known)
        script = await self._find(launch, note)
        template, path = await self._fresh(script), script.path
        if why := template.lacks(launch):
            if script.is_fixed:
                self._retire(script, self._imports.get(script))  # lest a retry fail from memory
                raise CannotImport(f"{path} cannot run this: {why}")
            template = await self._last_good(launch, script, why)
            note(logging.WARNING, f"Running the last good version of {path}, as {why}")
        if strays := ", ".join(template.strays[:_MOST_STRAYS]):
            note(
                logging.WARNING, f"Its import reads files here that the parser's did not: {strays}."
            )
        if template.spares:
            return Origin(template.spares, path, None, template.secrets)
        note(logging.INFO, f"Importing {path} anew, as {template.imported.unforkable}.")
        bare = await self._bare_template()
        return Origin(bare, path, template.source, template.secrets, script.folder)

    def distrust(self, forker: Forker) -> None:
        """One of its forks has died before it began, as when a library cannot survive a fork."""
        for template in filter(None, map(_result_of, self._imports.values())):
            if template.spares and template.spares.forker is forker:
                template.spares.retire()
                template.spares = None
                template.imported = replace(template.imported, unforkable="a fork of it has died")

    def close(self) -> None:
        for key in list(self._imports):
            self._imports[key].cancel()
            self._retire(key, self._imports[key])
        if self._bare:
            self._bare.forker.close()
        self._bases.close()

    async def _last_good(self, launch: Launch, script: Script, why: str) -> _Template:
        source = script.source or await self._lookups.ask(GetSource(dag_id=launch.run.dag_id))
        key = script._replace(source=source)
        template = await self._fresh(key)
        if also := template.lacks(launch):
            if key in self._imports:  # so that a retry is not failed from memory
                self._retire(key, self._imports[key])
            older = "" if also == why else f" Nor can its last good version: {also}"
            raise CannotImport(f"{script.path} cannot run this: {why}{older}")
        return template

    async def _fresh(self, key: Script) -> _Template:
        while True:
            known = self._imports.pop(key, None)
            was_ready = known is not None and known.done()
            importing = self._imports[key] = known or asyncio.create_task(self._create(key))
            try:
                template = await asyncio.shield(importing)
            except Exception:
                self._retire(key, importing)
                raise
            if not (was_ready and await self._is_stale(template)) and template.is_alive():
                template.was_used = True
                return template
            self._retire(key, importing)

    async def _is_stale(self, template: _Template) -> bool:
        if time.time() >= template.good_until or stamps.any_changed(template.files):
            return True
        readings = template.readings
        return bool(readings) and not await self._lookups.ask(StillRead(readings=readings))

    async def _create(self, key: Script) -> _Template:
        path, source = key.path, key.source
        template, began = _Template(), time.time()
        try:
            template.source = await self._read(path, template) if source is None else source
            async with self._pacer.turn():
                base = await self._bases.best_for(path, template.source, key.folder)
                await self._import(base.fork(next(self._bases.names)), key, template)
        except CannotImport as error:
            template.imported = Imported(problems=[str(error)])
        imported = template.imported
        if key.companions is not None:
            read = footprints.of(path, imported.inputs.files).companions
            template.strays = sorted(read.keys() - key.companions)
        rest = self._interval if imported.problems else imported.inputs.rest(self._interval)
        template.good_until = min(began + rest, end_of_quarter(began))
        if source and not imported.tasks:  # the parser could import this, so the cause may be gone
            template.good_until = 0
        self._review(key, asyncio.current_task(), template)
        self._make_room(imported.memory)
        return template

    def _review(self, key: Script, importing: _Importing | None, template: _Template) -> None:
        """Gives back the memory of a template that no attempt has needed for a while."""
        if template.was_used and self._imports.get(key) is importing:
            template.was_used = False
            loop = asyncio.get_running_loop()
            loop.call_later(self._interval, self._review, key, importing, template)
        else:
            self._retire(key, importing)

    async def _read(self, path: str, template: _Template) -> bytes:
        template.files[path] = stamps.stamp(path)
        try:
            source = await asyncio.to_thread(Path(path).read_bytes)
        except OSError as error:
            raise CannotImport(f"it cannot be read: {error.strerror}") from None
        # What the parser has found out need not be found out again: the file may hang.
        for problem in await self._lookups.ask(GetProblems(path=path, digest=digest_of(source))):
            # The other files in an archive may be sound.
            if problem.dag_id is None and (problem.timed_out or not is_archive(Path(path))):
                raise CannotImport(problem.summary())
        return source

    async def _import(self, child: Child, script: Script, template: _Template) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                await child.send(Import(script.path, template.source, script.folder))
                template.imported = await self._await_import(child, template)
        except TimeoutError:
            child.signal(signal.SIGKILL)
            raise CannotImport(f"importing it took over {self._timeout:g} s") from None
        else:
            template.files |= template.imported.inputs.files
            if template.imported.tasks and not template.imported.unforkable:
                template.spares = Spares(child.into_forker(), self._bases.names)
        finally:
            child.close()

    async def _await_import(self, child: Child, template: _Template) -> Imported:
        while message := await child.receive(_FROM_TEMPLATE):
            if isinstance(message, Imported):
                return message
            if isinstance(message, Mask):
                template.secrets.add(message.texts)
                await child.send(wire.answered())
                continue
            answer = await self._lookups.answer(message)
            if (kind := _WATCHED.get(type(message))) and not answer.error:
                readings = template.readings.setdefault(kind, {})
                readings.setdefault(message.key, wire.reply_to(message, answer))
            await child.send(answer)
        code = await child.exit_code
        if code == ORPHANED:
            raise ChildProcessError("the worker's base process has died")
        raise CannotImport(f"the process that imported it {describe_exit(code)}")

    async def _bare_template(self) -> Spares:
        if not self._bare or not self._bare.forker.is_open:
            if self._bare:
                self._bare.retire()
            child = self._bases.plain().fork(next(self._bases.names))
            await child.send(Import())  # too short to block, so no other attempt comes between
            self._bare = Spares(child.into_forker(), self._bases.names)
        return self._bare

    def _make_room(self, wanted: int) -> None:
        ready = {key: task for key, task in self._imports.items() if _result_of(task)}
        used = wanted + self._bases.memory()
        used += sum(task.result().imported.memory for task in ready.values())
        for key, task in ready.items():
            if used > self._budget:
                used -= task.result().imported.memory
                self._retire(key, task)

    def _retire(self, key: Script, importing: _Importing | None) -> None:
        if importing and self._imports.get(key) is importing:
            del self._imports[key]
            if (template := _result_of(importing)) and template.spares:
                template.spares.retire()


def _result_of(task: _Importing) -> _Template | None:
    return task.result() if task.done() and not task.cancelled() and not task.exception() else None

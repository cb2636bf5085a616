"""The processes from which imports of DAG files are forked.

One holds only Tradewind. A few of its forks also hold libraries that many files import, such as
pandas. A file gets one of those only if it would import all that is there, so no file sees a
module that it did not ask for, and no fork is dearer than it would have been.
"""

import asyncio
import itertools
import logging
import signal
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from tradewind.config import settings
from tradewind.loader import libraries, places
from tradewind.loader.preloads import Preload, Preloaded
from tradewind.processes import stamps
from tradewind.processes.forker import Forker

MOST_BASES = 4
FEWEST_FILES, LEAST_SHARE = 3, 0.2  # that make libraries common
QUARTER = 15 * 60
_IDLE = 45.0  # longer than the usual time between two parses of a file
_PRELOADED = msgspec.msgpack.Decoder(Preloaded)

log = logging.getLogger(__name__)


def end_of_quarter(moment: float) -> float:
    """No import lives past it: modules compute today's date, and all days begin on a quarter."""
    return (moment // QUARTER + 1) * QUARTER


class _Base(NamedTuple):
    forker: Forker | None  # None if it was refused
    preloaded: Preloaded


@dataclass
class _Slot:
    loading: asyncio.Task[_Base]
    good_until: float
    was_used: bool = True  # since the last review

    def base(self) -> _Base | None:
        task = self.loading
        return task.result() if task.done() and not task.cancelled() else None


class Bases:
    def __init__(self, module: str, scope: str) -> None:
        """`module` must call `preloading.serve`."""
        self._module, self._scope = module, scope
        # Each is also in the mark of a process's descendants, which may outlive this program.
        self.names = itertools.count(time.time_ns())
        self._plain: Forker | None = None
        self._slots: dict[Preload, _Slot] = {}
        self._files: dict[str, frozenset[str]] = {}  # with the libraries of each
        self._importers: defaultdict[str, set[str]] = defaultdict(set)  # of each library

    def plain(self) -> Forker:
        if self._plain and not self._plain.is_open:
            self._plain.wait_closed(timeout=1)
        if not self._plain or not self._plain.is_open:
            self._plain = Forker.spawn(self._module, self._scope)
        return self._plain

    async def best_for(self, path: str, source: bytes, folder: str | None) -> Forker:
        """Fork from it at once, as it may be retired."""
        own = places.folders() | ({"dags": Path(folder)} if folder else {})
        names = libraries.imported_first(source, list(own.values()))
        # Each commit of a bundle has a folder of its own.
        self._count(path.removeprefix(folder or ""), frozenset(names))
        if not (key := self._choose(names, folder)):
            return self.plain()
        slot = self._slots.get(key) or self._open(key)
        slot.was_used = True
        forker = (await asyncio.shield(slot.loading)).forker
        return (
            forker if forker and forker.is_open and self._slots.get(key) is slot else self.plain()
        )

    def memory(self) -> int:
        bases = filter(None, (slot.base() for slot in self._slots.values()))
        return sum(base.preloaded.memory for base in bases)

    def close(self) -> None:
        for key, slot in list(self._slots.items()):
            slot.loading.cancel()
            if (base := slot.base()) and base.forker:
                base.forker.close_nested()
            del self._slots[key]
        if self._plain:
            self._plain.close_nested()
            self._plain.wait_closed(timeout=5)

    def _count(self, file: str, names: frozenset[str]) -> None:
        for name in self._files.get(file, frozenset()) - names:
            self._importers[name].remove(file)
        for name in names:
            self._importers[name].add(file)
        self._files[file] = names

    def _choose(self, names: list[str], folder: str | None) -> Preload | None:
        if not names:
            return None
        self._retire_stale()
        usable = [k for k in self._slots if k.folder == folder and set(k.names) <= set(names)]
        refused = [key for key in usable if self._is_refused(key)]
        best = max(set(usable) - set(refused), key=lambda key: len(key.names), default=None)
        common = self._common_among(names)
        is_better = len(common) > len(best.names if best else ())
        is_hopeless = any(set(key.names) <= set(common) for key in refused)
        has_room = sum(not self._is_refused(key) for key in self._slots) < MOST_BASES
        return Preload(common, folder) if is_better and has_room and not is_hopeless else best

    def _common_among(self, names: list[str]) -> tuple[str, ...]:
        """As many of them as many files import together, the most popular first."""
        least = max(FEWEST_FILES, LEAST_SHARE * len(self._files))
        chosen, files = set(), set(self._files)
        for name in sorted(names, key=lambda name: -len(self._importers[name])):
            if len(sharing := files & self._importers[name]) >= least:
                chosen.add(name)
                files = sharing
        return tuple(name for name in names if name in chosen)

    def _is_refused(self, key: Preload) -> bool:
        base = self._slots[key].base()
        return bool(base and base.preloaded.refusal)

    def _open(self, key: Preload) -> _Slot:
        loading = asyncio.create_task(self._load(key))
        slot = self._slots[key] = _Slot(loading, end_of_quarter(time.time()))
        self._review(key, slot)
        return slot

    async def _load(self, key: Preload) -> _Base:
        timeout = max(settings.IMPORT_TIMEOUT.get(), 0) or None
        try:
            with closing(self.plain().fork(next(self.names))) as child:
                async with asyncio.timeout(timeout):
                    await child.send(key)
                    said = await child.receive(_PRELOADED) or Preloaded("their import has crashed")
                if not said.refusal:
                    return _Base(child.into_forker(), said)
        except TimeoutError:
            child.signal(signal.SIGKILL)
            said = Preloaded(f"their import took over {timeout:g} s")
        except OSError as error:
            said = Preloaded(f"no process could be started for them: {error.strerror}")
        packages = ", ".join(libraries.packages_of(key.names))
        log.info("Each DAG file imports %s for itself, as %s.", packages, said.refusal)
        return _Base(None, said)

    def _review(self, key: Preload, slot: _Slot) -> None:
        """Gives back the memory of one that no file has needed for a while."""
        if self._slots.get(key) is not slot or self._is_refused(key):
            return
        if slot.was_used or not slot.base():
            slot.was_used = False
            asyncio.get_running_loop().call_later(_IDLE, self._review, key, slot)
        else:
            self._retire(key)

    def _retire_stale(self) -> None:
        for key, slot in list(self._slots.items()):
            if (base := slot.base()) and (
                time.time() >= min(slot.good_until, base.preloaded.good_until)
                or stamps.any_changed(base.preloaded.files)
                or (base.forker and not base.forker.is_open)
            ):
                self._retire(key)

    def _retire(self, key: Preload) -> None:
        if (base := self._slots.pop(key).base()) and base.forker:
            base.forker.retire()

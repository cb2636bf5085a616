"""What Linux says of the threads of a process. Elsewhere a process seems to have none."""

import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tradewind.processes.diagnosis import witness

# The system calls that wait on the descriptor in their first argument, on a list, or on the clock.
_ON_ONE, _ON_LIST, _ON_CLOCK = {
    "x86_64": ({0, 1, 19, 20, 42, 44, 45, 46, 47}, {7, 271}, {35, 230}),
    "aarch64": ({63, 64, 65, 66, 203, 206, 207, 211, 212}, {73}, {101, 115}),
}.get(platform.machine(), (set(), set(), set()))
_POLL_ENTRY, _MOST_POLLED = 8, 64


class Thread(NamedTuple):
    pid: int
    id: int
    is_witness: bool
    progress: tuple[str, ...]  # changes whenever it has run, however briefly

    def awaited(self) -> set[int] | None:
        """The descriptors that it is blocked on: none if it sleeps, None if that is not known."""
        with suppress(OSError, ValueError, OverflowError):
            words = Path(f"/proc/{self.pid}/task/{self.id}/syscall").read_text().split()
            call, first, second = (int(word, 0) for word in words[:3])
            if call in _ON_ONE:
                return {first}
            if call in _ON_CLOCK:
                return set()
            if call in _ON_LIST:
                with Path(f"/proc/{self.pid}/mem").open("rb", buffering=0) as memory:
                    memory.seek(first)
                    entries = memory.read(min(second, _MOST_POLLED) * _POLL_ENTRY)
                starts = range(0, len(entries), _POLL_ENTRY)
                return {int.from_bytes(entries[at : at + 4], sys.byteorder) for at in starts}
        return None


def threads_of(pid: int) -> list[Thread]:
    """The main thread comes first."""
    found = []
    with suppress(OSError):
        for folder in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                found.append(_read(pid, folder))
    return sorted(found, key=lambda thread: (thread.id != pid, thread.id))


def _read(pid: int, folder: Path) -> Thread:
    lines = (folder / "status").read_text(errors="replace").splitlines()
    status = {name: value for name, _, value in (line.partition(":") for line in lines)}
    ticks = (folder / "stat").read_text(errors="replace").rpartition(")")[2].split()[11:13]
    switches = [value for name, value in status.items() if name.endswith("ctxt_switches")]
    blocked = int(status.get("SigBlk", "0"), 16)
    return Thread(pid, int(folder.name), witness.has_mask(blocked), (*ticks, *switches))

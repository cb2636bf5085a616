"""Having the watchdog's fork run a command, as it has imported all that the command would.

This is the command's side, and imports next to nothing. `deputies` is the other side.

1. The command sends a `Request`, as a line of JSON.
2. The fork says `WILLING`, or hangs up.
3. The command sends its stdout and stderr. Only now does the fork begin, so a command that has
   given up waiting can do the work itself, and nothing is done twice.
4. The command passes on a Ctrl-C as one byte. If it hangs up, the fork is killed.
5. The fork sends the exit status, as one byte.
"""

import json
import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tradewind.config import sources

WILLING = b"+"
INTERRUPTED = 130  # an exit status
IS_POSSIBLE = sys.platform == "linux"  # elsewhere, system libraries may not be used in a fork

_CTRL_C = b"\x03"
_PATIENCE = 0.5  # about what the command would take by itself
_READ_AT_START = ("PYTHON", "LD_", "TZ", "OPENSSL_")
_CREDENTIALS = struct.Struct("iII")  # pid, uid, gid


class Request(NamedTuple):
    circumstances: str  # first in every release, as it tells whether the rest can be read
    arguments: list[str]
    environment: dict[str, str]
    folder: str
    umask: int
    encoding: str  # of its output
    is_unbuffered: bool


def delegate(arguments: list[str]) -> int | None:
    """The command's exit status, or None if nobody has taken it."""
    if not IS_POSSIBLE or (sys.stdout, sys.stderr) != (sys.__stdout__, sys.__stderr__):
        return None
    with socket.socket(socket.AF_UNIX) as line:
        try:
            if not _hand_over(line, arguments):
                return None
        except (OSError, sources.ConfigError):
            return None
        line.settimeout(None)
        return _await_status(line)


def place() -> Path:
    return sources.home() / "run" / "commands.socket"


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A socket's address has at most 107 bytes, which a deep home would exceed."""
    folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def is_own_user(line: socket.socket) -> bool:
    """Whether the other end has this process's user, by the kernel's word."""
    assert sys.platform == "linux"
    credentials = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(credentials)[1] == os.geteuid())


def circumstances() -> str:
    """All that a fork cannot take over from a command, and that must therefore be the same."""
    rights = os.getuid(), os.getegid(), sorted(os.getgroups())
    views = [Path("/proc/self", each).stat().st_ino for each in ("root", "ns/mnt", "ns/net")]
    code = __file__, sys.prefix, tuple(sys.flags), sys._xoptions, sys.getfilesystemencoding()
    variables = sorted(each for each in os.environ.items() if each[0].startswith(_READ_AT_START))
    settings = [(name, sources.find([name])) for name in sorted(sources.names_given())]
    return repr((rights, views, code, variables, sources.home(), settings))


def _hand_over(line: socket.socket, arguments: list[str]) -> bool:
    line.settimeout(_PATIENCE)
    with address_of(place()) as address:
        line.connect(address)
    if not (is_own_user(line) and sys.stdout and sys.stderr):
        return False
    os.umask(umask := os.umask(0o077))
    output = sys.stdout.encoding, getattr(sys.stdout, "write_through", False)
    request = Request(circumstances(), arguments, dict(os.environ), str(Path.cwd()), umask, *output)
    line.sendall(json.dumps(request).encode() + b"\n")
    if line.recv(1) != WILLING:
        return False
    socket.send_fds(line, [WILLING], [sys.stdout.fileno(), sys.stderr.fileno()])
    return True


def _await_status(line: socket.socket) -> int:
    try:
        if status := line.recv(1):
            return status[0]
    except KeyboardInterrupt:
        # The fork may have a lease to give back, or a child to stop.
        with suppress(KeyboardInterrupt, ConnectionError):
            line.send(_CTRL_C)
            line.recv(1)
        return INTERRUPTED
    except ConnectionError:
        pass
    print("Error: The command was killed, and may or may not have had its effect.", file=sys.stderr)
    return 1

"""What a supervisor and its children say to each other, besides the requests of user code."""

import signal

from msgspec import Struct

from tradewind.processes.inputs import Inputs
from tradewind.protocol.launch import Launch, Result

TIMEOUT_SIGNAL = signal.SIGUSR2
STOP_SIGNAL = signal.SIGTERM


class Import(Struct, frozen=True, tag=True):
    """The first message to a template. Without a source, it imports nothing."""

    path: str = ""
    source: bytes | None = None
    folder: str | None = None  # of its bundle


class Imported(Struct, frozen=True, tag=True):
    tasks: dict[str, frozenset[str]] = {}  # by DAG id
    problems: list[str] = []
    inputs: Inputs = Inputs()
    unforkable: str | None = None  # why each attempt must import the file for itself
    memory: int = 0  # bytes


class Start(Struct, frozen=True):
    launch: Launch
    entry: str  # the path of its file in the spool
    source: bytes | None = None  # if the attempt is to import it
    folder: str | None = None  # of its bundle, likewise


class BeforeCallbacks(Struct, frozen=True, tag=True):
    """The task is over, and asks whether to run its callbacks."""


class Finished(Struct, frozen=True, tag=True):
    result: Result
    is_reusable: bool = False  # its process awaits another `Start`, of the same DAG

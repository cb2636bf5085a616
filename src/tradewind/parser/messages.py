"""What the parser and its children say to each other, besides the requests of user code."""

from datetime import datetime

from msgspec import Struct

from tradewind.model.schedule import Interval, Restriction, Rules
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.parser.arguments import Checksums
from tradewind.processes.inputs import Inputs


class Enquiry(Struct, frozen=True):
    """For the runs of one DAG's own timetable, in place of those that the scheduler needs next."""

    dag_id: str
    last: Interval | None
    restriction: Restriction
    most: int
    until: datetime | None = None  # the first run with a later logical date is the last to give


class Examination(Struct, frozen=True):
    """For what `tradewind check` wants to know besides."""

    pinned_rules: dict[str, Rules]  # in place of the database's
    slow_after: float  # seconds


class Examined(Struct):
    seconds: float = 0.0
    slow_line: int | None = None  # where the file was when it had become slow
    connections: dict[str, int | None] = {}  # that tasks name, each with the line of the first
    # What the import asked the database for, each with whether it was there.
    variables_read: dict[str, bool] = {}
    connections_read: dict[str, bool] = {}
    folders: list[str] = []  # that the import added to `sys.path`
    # What tasks will run, however they came by it: files, each with a function or class in it.
    code: list[tuple[str, str]] = []


class Parse(Struct, frozen=True, tag=True):
    path: str
    source: bytes
    timeout: float | None
    enquiry: Enquiry | None = None
    folder: str | None = None  # of its bundle
    examination: Examination | None = None


class Parsed(Struct, frozen=True, tag=True):
    specs: list[DagSpec] = []
    problems: list[ImportProblem] = []
    inputs: Inputs = Inputs()
    examined: Examined | None = None
    arguments: Checksums = {}

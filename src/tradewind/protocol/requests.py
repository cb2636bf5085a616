"""The requests that user code may make. Each names the type of its reply.

Supervisors and task processes of different releases may meet, so a request only ever gains fields
that have defaults. Values are opaque bytes; only `sdk` encodes and decodes them.
"""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct

from tradewind.model.assets import AssetEventRecord, AssetKey, AssetSpec
from tradewind.model.code import Code
from tradewind.model.events import AddAssetEvent, ClearRun, CreateRun, Verdict
from tradewind.model.prompts import Prompt, Response
from tradewind.model.records import UNMAPPED, DagRecord, Pool, RunRecord, TaskKey, TaskRecord
from tradewind.model.schedule import Rules
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.model.states import RunState, RunType, TaskState

Reply = TypeVar("Reply")

RETURN_KEY = "return_value"
_OF_AN_ASSET = -1  # in place of a run. 0 is one that is not stored, as under `tasks test`.


class Request(Struct, Generic[Reply], frozen=True, kw_only=True, tag=True):
    pass


class XComRow(Struct, frozen=True):
    run_id: str
    task_id: str
    map_index: int
    key: str
    value: bytes


class GetXComs(Request[list[XComRow]], frozen=True, kw_only=True):
    """Matches, by newest run, then task id, then map index. `None` matches everything."""

    dag_id: str
    run_id: str
    task_ids: tuple[str, ...] | None = None
    key: str | None = None
    map_indexes: tuple[int, ...] | None = None
    include_prior_dates: bool = False
    offset: int = 0
    limit: int | None = None


class CountXComs(Request[int], frozen=True, kw_only=True):
    dag_id: str
    run_id: str
    task_id: str
    key: str


class Item(Struct, frozen=True):
    value: bytes
    length: int  # of the whole


class GetItem(Request[Item | None], frozen=True, kw_only=True):
    """One item of a result that a task is mapped over. None if it must be read from the whole."""

    run: int
    task_id: str
    position: int


class SetNote(Request[None], frozen=True, kw_only=True):
    run: int
    text: str


class SetXCom(Request[None], frozen=True, kw_only=True):
    """Store a value, or delete it if `value` is None."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int = UNMAPPED
    key: str
    value: bytes | None


class GetVariable(Request[bytes | None], frozen=True, kw_only=True):
    """A stored Variable's text, as UTF-8 with `surrogatepass`. The environment is not looked at."""

    key: str


class SetVariable(Request[None], frozen=True, kw_only=True):
    """Store a Variable, or delete it if `value` is None."""

    key: str
    value: bytes | None
    description: str | None = None
    keeps_description: bool = False


class GetConnection(Request[bytes | None], frozen=True, kw_only=True):
    """A stored Connection's fields, as JSON. The environment is not looked at."""

    key: str


class Mask(Request[None], frozen=True, kw_only=True):
    """Keep these out of this process's log. The reply says that it is safe to print them."""

    secrets: tuple[bytes, ...]  # UTF-8 with `surrogatepass`

    @property
    def texts(self) -> list[str]:
        return [secret.decode(errors="surrogatepass") for secret in self.secrets]


class Seal(Request[bytes], frozen=True, kw_only=True):
    """Encrypt a value with the installation's key."""

    value: bytes


class Unseal(Request[bytes], frozen=True, kw_only=True):
    token: bytes


class FindRuns(Request[list[RunRecord]], frozen=True, kw_only=True):
    """Matching runs, by newest logical date. `None` matches everything."""

    dag_id: str | None
    run_ids: tuple[str, ...] | None = None
    logical_dates: tuple[datetime, ...] | None = None
    before: datetime | None = None  # logical dates strictly earlier than this
    state: RunState | None = None
    run_type: RunType | None = None
    limit: int | None = None
    since: datetime | None = None  # logical dates from this on
    is_manual: bool | None = None
    latest_only: bool = False  # of each DAG
    after_id: int | None = None  # for reading in pages, which go by id instead


class FindTasks(Request[list[TaskRecord]], frozen=True, kw_only=True):
    """A run's task instances, by task id and map index."""

    dag_id: str
    run_id: str
    task_ids: tuple[str, ...] | None = None


class GetStartOfTry(Request[datetime | None], frozen=True, kw_only=True):
    task: TaskKey
    try_number: int


class StateRow(Struct, frozen=True):
    run_id: str
    task_id: str | None  # None for the run itself
    state: str | None
    logical_date: datetime | None = None


class FindStates(Request[list[StateRow]], frozen=True, kw_only=True):
    """The states of the runs that have one of these ids or dates, or of some tasks in them."""

    dag_id: str
    run_ids: tuple[str, ...] = ()
    logical_dates: tuple[datetime, ...] = ()
    task_ids: tuple[str, ...] = ()
    asker: int = 0  # a run. Only a test run sees other test runs.


class FoundDag(Struct, frozen=True):
    record: DagRecord
    spec: DagSpec


class GetDag(Request[FoundDag | None], frozen=True, kw_only=True):
    dag_id: str


class GetPlace(Request[tuple[str, str] | None], frozen=True, kw_only=True):
    """The host and the user of a task's last attempt."""

    task: TaskKey


class FindPools(Request[list[Pool]], frozen=True, kw_only=True):
    """All of them."""


class CountSlots(Request[int], frozen=True, kw_only=True):
    """Those of a pool that its tasks in these states have, or want."""

    pool: str
    states: tuple[TaskState, ...]


class Order(Request[None], frozen=True, kw_only=True):
    """Leave a command for the scheduler. `GetVerdict` tells what came of it."""

    command: CreateRun | ClearRun | AddAssetEvent


class GetVerdict(Request[Verdict | None], frozen=True, kw_only=True):
    """None until the scheduler has read the command."""

    key: str


class FindAsset(Request[AssetSpec | None], frozen=True, kw_only=True):
    """An asset that some DAG names, by its name or its URI."""

    key: AssetKey


class FindAssetEvents(Request[list[AssetEventRecord]], frozen=True, kw_only=True):
    key: AssetKey | None = None
    after: datetime | None = None  # both inclusive
    before: datetime | None = None
    ascending: bool = True
    limit: int | None = None
    asker: int = 0  # a run. Only a test run sees the events of test runs.


class GetTriggeringEvents(Request[list[AssetEventRecord]], frozen=True, kw_only=True):
    dag_id: str
    run: int


class StateOwner(Struct, frozen=True):
    """A task in a run, or an asset."""

    name: str
    run: int = _OF_AN_ASSET
    map_index: int = UNMAPPED

    @property
    def is_of_asset(self) -> bool:
        return self.run == _OF_AN_ASSET


class GetState(Request[bytes | None], frozen=True, kw_only=True):
    owner: StateOwner
    key: str


class SetState(Request[None], frozen=True, kw_only=True):
    """Store a value, or delete it if `value` is None. Without a key, delete all of the owner's."""

    owner: StateOwner
    key: str | None = None
    value: bytes | None = None
    expires: datetime | None = None


class PutPrompt(Request[None], frozen=True, kw_only=True):
    task: TaskKey
    prompt: Prompt


class GetResponse(Request[Response | None], frozen=True, kw_only=True):
    """`otherwise` becomes the response, unless a person has given one."""

    task: TaskKey
    otherwise: Response | None = None


class FindUnanswered(Request[list[TaskKey]], frozen=True, kw_only=True):
    """The tasks whose prompts are open."""


class GetPinnedRules(Request[dict[str, Rules]], frozen=True, kw_only=True):
    """The guessed rule sets that a scheduled run has made permanent, by DAG id."""

    dag_id: str | None = None  # the only one that is wanted


class GetSource(Request[bytes], frozen=True, kw_only=True):
    """The last good version of a DAG's file."""

    dag_id: str


class GetCode(Request[Code | None], frozen=True, kw_only=True):
    dag_id: str


class GetProblems(Request[list[ImportProblem]], frozen=True, kw_only=True):
    """Those that the parser has found in a file, if it has seen this very version."""

    path: str
    digest: str


class StillRead(Request[bool], frozen=True, kw_only=True):
    """Whether Variables and Connections, by kind and key, are as they were."""

    readings: dict[str, dict[str, bytes | None]]


class SetDeadline(Request[None], frozen=True, kw_only=True):
    """Have this process interrupted after `seconds`, and then killed. `None` lifts the deadline."""

    seconds: float | None


class CleaningUp(Request[None], frozen=True, kw_only=True):
    """An interruption has been obeyed: allow time for `on_kill` and the callbacks."""

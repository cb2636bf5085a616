"""Going through an attempt at a task that does nothing, so that the real one is quicker."""

from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from tradewind.loader.warming import MAPPED, PLAIN, SOURCE
from tradewind.model.records import RunRecord
from tradewind.model.states import RunType
from tradewind.processes.framing import encode
from tradewind.protocol.launch import Launch
from tradewind.protocol.requests import Item
from tradewind.sdk import execution
from tradewind.sdk.dag import DAG
from tradewind.worker.messages import Finished, Start

_example: tuple[DAG, bytes] | None = None  # with the message that starts one of its tasks


def in_base(dag: DAG) -> None:
    """All of it, while there are no plugins to hear of it."""
    global _example
    now = datetime.now(UTC)
    run = RunRecord(dag_id=dag.dag_id, run_id="", run_type=RunType.MANUAL, run_after=now)
    plain = Launch(attempt=0, fileloc="", run=run, task_id=PLAIN, start_date=now)
    mapped = replace(plain, task_id=MAPPED, map_index=0, items={SOURCE: Item(b"0", 1)})
    starts = [encode(Start(launch, "")) for launch in (plain, mapped)]
    for start in starts:
        encode(Finished(execution.run_task(dag, _launch_in(start)).result))
    _example = dag, starts[0]


def in_spare() -> None:
    """It copies, while it waits, most of the pages that its attempt will write to."""
    if _example:
        execution.rehearse(_example[0], _launch_in(_example[1]))


def _launch_in(start: bytes) -> Launch:
    return msgspec.msgpack.decode(start, type=Start).launch

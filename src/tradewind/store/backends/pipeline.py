"""Statements that travel to PostgreSQL together, through libpq's pipeline mode.

psycopg has a pipeline too, but it takes several times as long over a statement as the server does.
"""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg.abc import PQGen
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus, PipelineStatus
from psycopg.pq.abc import PGconn, PGresult
from psycopg.waiting import Ready, Wait


class Call(NamedTuple):
    sql: bytes
    values: Sequence[bytes | None] = ()
    formats: Sequence[int] = ()
    may_prepare: bool = True


class Pipeline:
    def __init__(self, line: PGconn, encoding: str) -> None:
        self.encoding = encoding
        self.waiting: list[Call] = []
        self.prepared: dict[bytes, bytes] = {}  # names, by SQL
        self.may_prepare = True
        self._line = line

    def exchange(self) -> PQGen[list[PGresult]]:
        """Send all that waits, and give a result for each. Nothing runs after one that fails."""
        line, calls, self.waiting = self._line, self.waiting, []
        line.enter_pipeline_mode()
        try:
            wanted = [is_wanted for call in calls for is_wanted in self._send(call)]
            line.pipeline_sync()
            while line.flush():
                if (yield Wait.RW) & Ready.R:
                    line.consume_input()  # or both ends could wait to write
            results = []
            for _ in range(2 * len(wanted) + 1):  # None follows each result, and the sync ends all
                while line.is_busy():
                    if (yield Wait.R):
                        line.consume_input()
                if result := line.get_result():
                    results.append(result)
            line.exit_pipeline_mode()
        finally:
            if line.pipeline_status != PipelineStatus.OFF:
                line.finish()  # it was cut short, so the next answer could be to anything
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result, self.encoding)
        return [result for result, is_wanted in zip(results, wanted, strict=False) if is_wanted]

    def _send(self, call: Call) -> tuple[bool, ...]:
        """For each result that is to come, whether it is the statement's own."""
        sql, values, formats, may_prepare = call
        if not (may_prepare and self.may_prepare):
            self._line.send_query_params(sql, values, None, formats)
            return (True,)
        if is_new := sql not in self.prepared:
            self.prepared[sql] = b"tradewind_%d" % len(self.prepared)
            self._line.send_prepare(self.prepared[sql], sql)
        self._line.send_query_prepared(self.prepared[sql], values, formats)
        return (False, True) if is_new else (True,)

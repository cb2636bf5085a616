"""XComs: the values that tasks leave for each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from tradewind.config import settings
from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.model.text import storable
from tradewind.protocol import requests
from tradewind.protocol.requests import CountXComs, GetItem, GetXComs, Item, XComRow
from tradewind.protocol.runtime import ask
from tradewind.sdk import values, xcom_backends
from tradewind.sdk.exceptions import AirflowFailException

if TYPE_CHECKING:
    from tradewind.sdk.execution.xcom_access import XComAccess

RETURN_KEY = requests.RETURN_KEY
_PAGE = 500
_SINGLE_READS = 4


def pack(key: str, value: Any, ti: "XComAccess") -> bytes:
    """The bytes to store under `key`, or a refusal that no retry would change."""
    if not isinstance(key, str) or not 0 < len(key) <= MAX_ID_LENGTH or storable(key) != key:
        raise AirflowFailException(
            f"An XCom's key must be printable text of 1 to {MAX_ID_LENGTH} characters, "
            f"not {storable(repr(key), 80)}."
        )
    dag = ti.dag_run.dag
    owner = {name: getattr(ti, name) for name in ("dag_id", "run_id", "task_id", "map_index")}
    value = xcom_backends.to_store(value, key=key, **owner)
    data = values.encode(value, inner_tuples=dag is None or dag.airflow_rules == 3)
    if len(data) > (limit := dag._max_xcom_bytes if dag else settings.MAX_XCOM_BYTES.get()):
        raise AirflowFailException(
            f"XCom {key!r} takes {len(data):,} bytes, and the limit is {limit:,}. Save the data "
            f"elsewhere and pass on its address, or raise {settings.MAX_XCOM_BYTES}."
        )
    return data


def unpack(dag_id: str, row: XComRow) -> Any:
    return xcom_backends.from_store(xcom_backends.StoredXCom.of_row(dag_id, row))


class LazyXComSequence(Sequence[Any]):
    """The results of a mapped task, in order. They are fetched only as they are read."""

    def __init__(self, dag_id: str, run_id: str, task_id: str, key: str) -> None:
        self._dag_id, self._run_id, self._task_id, self._key = dag_id, run_id, task_id, key

    def __repr__(self) -> str:
        return repr(list(self))  # so that a template shows the values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        offset = 0
        while len(page := self._fetch(offset, _PAGE)) == _PAGE:
            yield from page
            offset += _PAGE
        yield from page

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        position = index + len(self) if index < 0 else index
        if position < 0 or not (found := self._fetch(position, 1)):
            raise IndexError(f"Task {self._task_id!r} has {len(self)} results, so none at {index}.")
        return found[0]

    @cached_property
    def _length(self) -> int:
        return ask(
            CountXComs(
                dag_id=self._dag_id, run_id=self._run_id, task_id=self._task_id, key=self._key
            )
        )

    def _fetch(self, offset: int, limit: int) -> list[Any]:
        request = GetXComs(
            dag_id=self._dag_id,
            run_id=self._run_id,
            task_ids=(self._task_id,),
            key=self._key,
            offset=offset,
            limit=limit,
        )
        return [unpack(self._dag_id, row) for row in ask(request)]


class StoredItems(Sequence[Any]):
    """A result that a task is mapped over. An instance reads its own item, not everyone's."""

    def __init__(
        self,
        run: int,
        task_id: str,
        whole: Callable[[], Sequence[Any]],
        at_hand: Mapping[int, Item],
    ) -> None:
        self._run, self._task_id, self._read_whole, self._at_hand = run, task_id, whole, at_hand
        self._reads_left = _SINGLE_READS  # who reads more is likely to read all

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        found = self._fetch(index) if isinstance(index, int) else None
        return values.decode(found.value) if found else self._whole[index]

    @cached_property
    def _length(self) -> int:
        found = self._fetch(next(iter(self._at_hand), 0))
        return found.length if found else len(self._whole)

    @cached_property
    def _whole(self) -> Sequence[Any]:
        self._reads_left = 0
        return self._read_whole()

    def _fetch(self, position: int) -> Item | None:
        if position in self._at_hand:
            return self._at_hand[position]
        if not self._reads_left:
            return None
        self._reads_left -= 1
        return ask(GetItem(run=self._run, task_id=self._task_id, position=position))

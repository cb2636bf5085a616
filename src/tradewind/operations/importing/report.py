"""What an import has brought over, and what it has not."""

from collections import Counter

from msgspec import Struct, field

from tradewind.model.text import storable

_MOST_NAMED = 1000


class Remark(Struct):
    """One thing that is true of several, with what to do about it."""

    what: str
    count: int = 0
    names: list[str] = []  # the first thousand


class Report(Struct):
    source: str
    airflow: int  # its major version
    is_dry_run: bool
    imported: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)  # since an earlier import
    unpaused: list[str] = []  # the DAGs that a scheduler now runs
    left_out: list[Remark] = []
    warnings: list[Remark] = []

    def leave_out(self, what: str, *name: str, count: int = 1) -> None:
        _add(self.left_out, what, name, count)

    def warn(self, what: str, *name: str) -> None:
        _add(self.warnings, what, name, 1)


def _add(remarks: list[Remark], what: str, name: tuple[str, ...], count: int) -> None:
    if not (remark := next((each for each in remarks if each.what == what), None)):
        remarks.append(remark := Remark(what))
    remark.count += count
    if name and len(remark.names) < _MOST_NAMED:
        remark.names.append(storable(" ".join(name)))

"""An answer, as plain data and as lines of text."""

from collections.abc import Iterator, Sequence

from msgspec import Struct


class Reason(Struct, omit_defaults=True):
    cause: str  # for programs; docs/why.md lists them
    text: str
    cure: str | None = None
    because: list["Reason"] = []
    log_tail: list[str] = []
    needs_person: bool = False  # waiting will not help
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    map_index: int | None = None

    def roots(self) -> Iterator["Reason"]:
        if not self.because:
            yield self
        for each in self.because:
            yield from each.roots()


def in_lines(
    reasons: Sequence[Reason], indent: str = "", *, quotes_logs: bool = True
) -> Iterator[str]:
    for reason in reasons:
        first, *rest = reason.text.splitlines()
        yield indent + first
        yield from (f"{indent}  | {line}" for line in rest + reason.log_tail * quotes_logs)
        yield from in_lines(reason.because, f"{indent}  ", quotes_logs=quotes_logs)
        yield from (f"{indent}  -> {line}" for line in (reason.cure or "").splitlines())

"""Printing rows in the format asked for, and messages where they belong."""

import io
import json
import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum

Row = Mapping[str, object]

_WIDER_THAN_ANY_ROW = 100_000


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"
    PLAIN = "plain"

    @property
    def is_structured(self) -> bool:
        return self in (Format.JSON, Format.YAML)


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return f"{record.levelname.capitalize()}: {record.message}"


def prepare() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def say(message: str) -> None:
    """Tell the person, and not the program that may be reading stdout."""
    print(message, file=sys.stderr)


def show(rows: Sequence[Row], format: Format) -> None:
    """In JSON and YAML, numbers and booleans keep their types."""
    _show([{key: _typed(value) for key, value in row.items()} for row in rows], format)


def show_as_airflow(rows: Sequence[Row], format: Format) -> None:
    """Airflow prints numbers and booleans as strings, and scripts compare them as such."""
    _show([{key: _stringed(value) for key, value in row.items()} for row in rows], format)


def _show(data: Sequence[Row], format: Format) -> None:
    if format is Format.JSON:
        print(json.dumps(data))
    elif format is Format.YAML:
        import yaml

        print(yaml.safe_dump(data, sort_keys=False, allow_unicode=True), end="")
    elif not data:
        say("Nothing found.")
    else:
        _tabulate(data, is_plain=format is Format.PLAIN)


def show_whole(data: object, format: Format) -> None:
    """As JSON or YAML, with its nesting and its types."""
    import msgspec

    if format is Format.JSON:
        print(json.dumps(msgspec.to_builtins(data)))
    else:
        print(msgspec.yaml.encode(data).decode(), end="")


def pass_on(pieces: Iterable[bytes]) -> None:
    """Print a log as it comes."""
    for piece in pieces:
        sys.stdout.buffer.write(piece)
        sys.stdout.buffer.flush()


def printable(text: str, kept: str = "\n") -> str:
    """Nobody's text may move the cursor."""
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)


def _typed(value: object) -> object:
    return value if isinstance(value, int | float) else _stringed(value)


def _stringed(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return list(value)
    return value if value is None or isinstance(value, dict | list) else str(value)


def _tabulate(rows: Sequence[Row], is_plain: bool) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None if is_plain else box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    # A script finds a plain column by its place, so only a table may leave out the empty ones.
    columns = [name for name in rows[0] if is_plain or any(_stringed(r[name]) for r in rows)]
    for name in columns:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(row[name], is_plain)) for name in columns))
    fits_screen = sys.stdout.isatty() and not is_plain
    console = Console(width=None if fits_screen else _WIDER_THAN_ANY_ROW, highlight=False)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _cell(value: object, is_plain: bool) -> str:
    if isinstance(value, list):
        value = ",".join(map(str, value))
    text = json.dumps(value) if isinstance(value, dict) else "" if value is None else str(value)
    return printable(text, kept="" if is_plain else "\n")

"""Writing Variables or Connections to a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import typer

from tradewind.cli.output import say

FileFormat = Annotated[
    Literal["json", "yaml", "env"] | None,
    typer.Option("--file-format", "--format", help="By default, what the file's name ends in."),
]


def format_for(file: Path, asked: str | None) -> str:
    from tradewind.sdk.secret_files import format_of

    return asked or format_of(file) or "json"


def write_export(content: Mapping[str, object], file: Path, kind: str, what: str) -> None:
    from tradewind.operations import secrets

    text = secrets.as_file(content, kind)
    if str(file) == "-":
        print(text, end="")
    else:
        secrets.write_privately(file, text)
        say(f"Exported {len(content)} {what} to {file}.")

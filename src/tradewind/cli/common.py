"""Arguments and helpers that several commands share."""

import logging
import os
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from tradewind.cli import completion
from tradewind.cli.output import Format
from tradewind.model.errors import TradewindError

if TYPE_CHECKING:
    from tradewind.store.database import Database

F = TypeVar("F", bound=Callable[..., Any])

DagId = Annotated[
    str, typer.Argument(help="The DAG's id.", show_default=False, autocompletion=completion.dag_ids)
]
TaskId = Annotated[
    str,
    typer.Argument(help="The task's id.", show_default=False, autocompletion=completion.task_ids),
]
RunName = Annotated[
    str,
    typer.Argument(
        help="A run id, or a logical date.", show_default=False, autocompletion=completion.run_ids
    ),
]
MapIndex = Annotated[int, typer.Option(help="Which instance of a mapped task.", show_default=False)]
Conf = Annotated[str, typer.Option("--conf", "-c", help="A JSON object, for `dag_run.conf`.")]
Output = Annotated[Format, typer.Option("--output", "-o", case_sensitive=False, help="The format.")]
Limit = Annotated[int, typer.Option(min=0, max=10**6, help="How many to list; 0 for all.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Only show what it would do.")]
StartDate = Annotated[
    str | None, typer.Option("--start-date", "-s", help="The earliest logical date.")
]
EndDate = Annotated[str | None, typer.Option("--end-date", "-e", help="The latest logical date.")]
TaskRegex = Annotated[
    str | None, typer.Option("--task-regex", "-t", help="Only the tasks whose ids have a match.")
]
Local = Annotated[
    bool, typer.Option("--local", "-l", hidden=True, callback=lambda v: _not_local(v))
]
Subdir = Annotated[
    Path | None, typer.Option("--subdir", "-S", help="Go on only if the DAG's file is in here.")
]
Place = Annotated[
    Path | None,
    typer.Option(
        "--subdir",
        "-S",
        "--dagfile-path",
        "-f",
        help="A file or folder that holds the DAG, if that is not the DAG folder.",
    ),
]


class Command(TyperCommand):
    """Like Airflow's, every command takes `--verbose`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(_verbose_option())


class Group(typer.Typer):
    def __init__(self, help: str, *, completes: bool = False) -> None:
        super().__init__(
            help=help,
            no_args_is_help=True,
            add_completion=completes,
            pretty_exceptions_enable=False,
            rich_markup_mode=None,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def command(self, name: str | None = None, **options: Any) -> Callable[[F], F]:
        return super().command(name, cls=Command, **options)


def database() -> "Database":
    from tradewind.store.schema import open_database

    return open_database()


def moment(text: str | None) -> datetime | None:
    from tradewind.operations import inputs

    return None if text is None else inputs.moment(text)


def confirm(question: str) -> None:
    """Exits with 1 unless the answer is yes."""
    try:
        typer.confirm(question, abort=True, err=True)
    except typer.Abort:
        raise TradewindError(
            "Nothing was changed. To go ahead without a question, add --yes."
        ) from None


def _not_local(wanted: bool) -> bool:
    if wanted:
        logging.getLogger(__name__).warning(
            "--local has no effect: workers run the tasks. To run one here, use `tasks test`."
        )
    return wanted


@cache
def _verbose_option() -> Any:
    """Typer makes options only out of a function's signature."""
    donor = typer.Typer(add_completion=False)

    @donor.command()
    def _(verbose: _Verbose = False) -> None: ...

    option = typer.main.get_command(donor).params[0]
    option.expose_value = False
    return option


def _be_verbose(wanted: bool) -> None:
    if wanted:
        os.environ["TRADEWIND__LOGGING__LOGGING_LEVEL"] = "DEBUG"  # for child processes too
        logging.getLogger("tradewind").setLevel(logging.DEBUG)


_Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", callback=_be_verbose, help="Log in detail.")
]


def port_option(default: int, what: str = "probes") -> Any:
    return typer.Option("--port", "-p", min=0, max=65535, help=f"For {what}. [default: {default}]")

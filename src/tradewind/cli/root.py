"""The top-level commands, and the groups under them."""

import logging
import os
import sys
from copy import copy
from pathlib import Path
from typing import Annotated

import typer
from typer.models import CommandInfo

from tradewind.cli import (
    alerts,
    assets,
    audit,
    backfills,
    celery,
    check,
    config,
    connections,
    dags,
    db,
    health,
    importing,
    incidents,
    output,
    pausing,
    pod,
    pools,
    profile,
    prompts,
    providers,
    quick,
    repairs,
    schedules,
    slas,
    spellings,
    tasks,
    tokens,
    users,
    variables,
    why,
)
from tradewind.cli.common import Group, database, port_option
from tradewind.cli.output import say
from tradewind.model.errors import TradewindError

log = logging.getLogger(__name__)

app = Group("Run Apache Airflow DAGs unchanged, many times faster.", completes=True)
for name, group in {
    "dags": dags.app,
    "tasks": tasks.app,
    "backfill": backfills.app,
    "assets": assets.app,
    "prompts": prompts.app,
    "pools": pools.app,
    "variables": variables.app,
    "connections": connections.app,
    "providers": providers.app,
    "users": users.app,
    "tokens": tokens.app,
    "config": config.app,
    "alerts": alerts.app,
    "slas": slas.app,
    "audit": audit.app,
    "incidents": incidents.app,
    "jobs": health.jobs,
    "celery": celery.app,
    "db": db.app,
}.items():
    app.add_typer(group, name=name)
app.command()(check.check)
app.command()(health.health)
app.command("import")(importing.take_over)
app.command()(profile.profile)
app.command()(why.why)
app.command(hidden=True)(pod.run_pod)
tasks.app.command()(why.failed_deps)
tasks.app.registered_commands += repairs.of_tasks.registered_commands
for part in (schedules.of_dags, pausing.of_dags, backfills.of_dags, repairs.of_dags):
    dags.app.registered_commands += part.registered_commands


def run(arguments: list[str]) -> None:
    """In this process."""
    output.prepare()
    try:
        words = spellings.translate(arguments)
        _narrowed(app, words)(words, prog_name="tradewind")
    except TradewindError as error:
        log.error("%s", error)
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        log.error("%s: %s.", os.fsdecode(error.filename), error.strerror)
        sys.exit(1)


def _narrowed(group: typer.Typer, words: list[str]) -> typer.Typer:
    """With only the command that is called on, as Typer builds all that it has at each start."""
    part = copy(group)
    part.registered_commands = [c for c in group.registered_commands if [_name_of(c)] == words[:1]]
    part.registered_groups = [copy(g) for g in group.registered_groups if [g.name] == words[:1]]
    for called in part.registered_groups:
        assert called.typer_instance
        called.typer_instance = _narrowed(called.typer_instance, words[1:])
    return part if part.registered_commands or part.registered_groups else group


def _name_of(command: CommandInfo) -> str:
    return command.name or getattr(command.callback, "__name__", "").replace("_", "-")


def _print_version(wanted: bool) -> None:
    if wanted:
        version()
        raise typer.Exit


@app.callback()
def _stay_a_group(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass  # without a callback, Typer takes a lone command for the whole program


@app.command()
def standalone(port: Annotated[int | None, port_option(8080, "the API")] = None) -> None:
    """Run the parser, the scheduler, a worker, a triggerer and the API server, until Ctrl-C."""
    from tradewind.app import watched

    quick.import_ahead()
    watched.standalone(port, run)


@app.command("webserver", hidden=True)
@app.command()
def api_server(
    port: Annotated[int | None, port_option(8080, "the API")] = None,
    host: Annotated[
        str | None, typer.Option("--host", "--hostname", "-H", help="[default: 127.0.0.1]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option("--workers", "-w", min=1, help="How many processes. [default: 1]")
    ] = None,
    ssl_cert: Annotated[Path | None, typer.Option(help="A PEM file, for HTTPS.")] = None,
    ssl_key: Annotated[Path | None, typer.Option(help="Its key.")] = None,
) -> None:
    """Serve the REST API. Any number can run, and scheduling needs none."""
    from tradewind.app import watched

    given = {"host": host, "workers": workers, "ssl_cert": ssl_cert, "ssl_key": ssl_key}
    os.environ.update({f"TRADEWIND__API__{k.upper()}": str(v) for k, v in given.items() if v})
    watched.api_server(port)


@app.command()
def scheduler(port: Annotated[int | None, port_option(8974)] = None) -> None:
    """Run a scheduler and a worker. Of several schedulers, one leads and the rest stand by."""
    from tradewind.app import watched

    quick.import_ahead()
    watched.alone("scheduler", port, run)


@app.command()
def dag_processor(port: Annotated[int | None, port_option(8975)] = None) -> None:
    """Run the parser of DAG files."""
    from tradewind.app import watched

    watched.alone("dag-processor", port)


@app.command()
def triggerer(port: Annotated[int | None, port_option(8976)] = None) -> None:
    """Run the triggers of deferred tasks, of built-in sensors and of assets."""
    from tradewind.app import watched

    watched.alone("triggerer", port)


@app.command("rotate-fernet-key")
def rotate_fernet_key() -> None:
    """Encrypt every Connection and Variable anew, with the first key or a newly generated one."""
    from tradewind.config import settings
    from tradewind.operations import secrets
    from tradewind.store import keys

    counts = secrets.rotate_key(database())
    say(f"Encrypted {counts['Connection']} Connections and {counts['Variable']} Variables anew.")
    if not settings.FERNET_KEY.is_given():
        say(f"The new key is in {keys.file()}. Back it up, and copy it to any other machine.")


@app.command()
def version() -> None:
    """Print Tradewind's version."""
    from importlib.metadata import version

    print(version("tradewind"))

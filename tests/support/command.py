"""Runs the `tradewind` command in a process of its own, forked with its libraries loaded.

Importing those takes most of a short command's time. Tradewind itself is imported anew each time.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "asyncio",
        "jinja2",
        "msgspec",
        "pathspec",
        "pendulum",
        "psycopg",
        "pydantic.type_adapter",
        "pydantic.types",
        "pymysql",
        "rich.table",
        "sqlalchemy.dialects.mysql",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
        "typer",
    ]
)


def run_command(arguments, env, cwd=None):
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        names = out.name, err.name
        process = _FORKS.Process(target=_main, args=(arguments, env, cwd, names))
        process.start()
        try:
            process.join()
        finally:
            process.kill()  # if the test has run out of time
        return CompletedProcess(arguments, process.exitcode, *(Path(n).read_text() for n in names))


def _main(arguments, env, cwd, outputs):
    for descriptor, name in enumerate(outputs, start=1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd or ".")
    sys.argv = ["tradewind", *arguments]

    from tradewind.cli import main

    main()

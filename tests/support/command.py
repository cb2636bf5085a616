"""Runs the `tradewind` command in a process of its own, forked with most of its imports done.

Those would take half of the tests' time. `--new-interpreters` starts each as a shell would.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("tradewind"))

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "psycopg",
        "pymysql",
        "rich.table",
        "sqlalchemy.dialects.mysql",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
        "tradewind.app.watched",
        "tradewind.cli.root",
        "tradewind.store.migrations.runner",
    ]
)

uses_new_interpreters = False


def start_command(arguments, env, stdout, stderr, cwd=None):
    """Its output is appended to the files with those paths."""
    is_for_python = any(n.startswith("PYTHON") for n, _ in env.items() - os.environ.items())
    if not (uses_new_interpreters or is_for_python):
        return _Fork(arguments, env, cwd, (stdout, stderr))
    with Path(stdout).open("a") as out, Path(stderr).open("a") as err:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        return subprocess.Popen([COMMAND, *arguments], env=env, cwd=cwd, **streams)


def run_command(arguments, env, cwd=None):
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        process = start_command(arguments, env, out.name, err.name, cwd)
        try:
            status = process.wait()
        finally:
            process.kill()  # if the test has run out of time
        outputs = (Path(file.name).read_text() for file in (out, err))
        return subprocess.CompletedProcess(arguments, status, *outputs)


class _Fork:
    """As much of a `subprocess.Popen` as the tests use."""

    def __init__(self, *arguments):
        self._process = _FORKS.Process(target=_main, args=arguments)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill
        self.terminate = self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _main(arguments, env, cwd, outputs):
    gc.freeze()
    for descriptor, name in enumerate(outputs, start=1):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd or ".")
    sys.argv = ["tradewind", *arguments]

    from tradewind.cli import main

    main()

"""This process's environment and clock, and commands that it runs."""

import logging
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from tradewind.sdk.exceptions import AirflowTaskTimeout

log = logging.getLogger("airflow.task")


@contextmanager
def timeout(seconds: float = 1, error_message: str = "Timeout") -> Iterator[None]:
    """Raise `AirflowTaskTimeout` in a block that takes too long."""
    if threading.current_thread() is not threading.main_thread():
        log.warning("timeout(%s) has no effect outside the main thread.", seconds)
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise AirflowTaskTimeout(f"{error_message}, PID: {os.getpid()}")

    # A process has one such timer, and an enclosing block or `tasks test` may be using it.
    outer_seconds, began = signal.getitimer(signal.ITIMER_REAL)[0], time.monotonic()
    if 0 < outer_seconds <= seconds:
        yield
        return
    outer_handler = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler)
        if outer_seconds:
            left = outer_seconds - (time.monotonic() - began)
            signal.setitimer(signal.ITIMER_REAL, max(left, 1e-3))


@contextmanager
def patch_environ(new_env_variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in new_env_variables}
    os.environ.update(new_env_variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def execute_in_subprocess(
    cmd: Sequence[str], cwd: str | None = None, env: Mapping[str, str] | None = None
) -> None:
    execute_in_subprocess_with_kwargs(cmd, cwd=cwd, env=env)


def execute_in_subprocess_with_kwargs(cmd: Sequence[str], **kwargs: Any) -> None:
    """Log the command's output, and raise `CalledProcessError` if it fails."""
    log.info("Running %s", shlex.join(cmd))
    with subprocess.Popen(cmd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **kwargs) as child:
        for line in child.stdout or ():
            log.info("%s", line.decode(errors="replace").rstrip())
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, cmd)

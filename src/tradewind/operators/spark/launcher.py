"""Running spark-submit and other commands, with their output in the task's log."""

import logging
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from tradewind.operators.spark.masking import CommandSecrets, masked
from tradewind.sdk.exceptions import AirflowException

COMPLAINT = re.compile(r"^(?:Exception in thread \S+ |Caused by: )?[\w.$]*(?:Error|Exception)\b")
YARN_ANNOUNCEMENT = re.compile(r"(?:Submitted application|report for) (application_\w+)")

_TIME_TO_STOP = 10.0
_TIME_FOR_A_CHORE = 30.0

log = logging.getLogger("airflow.task")


def spark_submit(
    command: Sequence[str], env: Mapping[str, str], on_line: Callable[[str], None]
) -> str | None:
    """Returns what went wrong, if it exits with an error. An interruption ends the process."""
    secrets = CommandSecrets(command)
    log.info("Running: %s", secrets.shown)
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=env,
            start_new_session=True,  # so that one signal reaches the JVM and its Python
        )
    except OSError as error:
        return (
            f"{command[0]} cannot be run ({error.strerror}). Put Spark's bin folder on the "
            "worker's PATH, or give the task spark_binary."
        )
    assert process.stdout
    last = complaint = ""
    try:
        for raw in process.stdout:
            on_line(line := raw.decode(errors="backslashreplace").rstrip())
            log.info("%s", line := secrets.hide(line))
            last, complaint = line or last, line if COMPLAINT.match(line) else complaint
        code = process.wait()
    finally:
        _stop(process)
        process.stdout.close()
    # Spark's last lines are about its own shutdown, so an exception before them says more.
    return f"{command[0]} exited with code {code}. {masked(complaint or last)}" if code else None


def run_chore(command: str | Sequence[str], env: Mapping[str, str] | None = None) -> None:
    """Its failure is only logged."""
    try:
        words = shlex.split(command) if isinstance(command, str) else command
        secrets = CommandSecrets(words)
        log.info("Running: %s", secrets.shown)
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=env,
            timeout=_TIME_FOR_A_CHORE,
            check=False,
        )
        for line in done.stdout.decode(errors="backslashreplace").splitlines():
            log.info("%s", secrets.hide(line))
        if done.returncode:
            raise AirflowException(f"it exited with code {done.returncode}")
    except subprocess.TimeoutExpired:  # whose own message quotes the command
        log.warning("The command was stopped after %g s.", _TIME_FOR_A_CHORE)
    except (OSError, ValueError, IndexError, AirflowException) as error:
        log.warning("The command failed: %s", error)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """SIGTERM comes first, so that a driver can release its executors."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.communicate(timeout=_TIME_TO_STOP)

"""Running a command, with its output in the task's log."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tradewind.processes.orders import MARK
from tradewind.sdk.hooks import BaseHook


class SubprocessResult(NamedTuple):
    exit_code: int
    output: str  # the last line


class SubprocessHook(BaseHook):
    sub_process: "subprocess.Popen[bytes] | None" = None

    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
    ) -> SubprocessResult:
        """`env` replaces the environment. Without `cwd`, it runs in a new, empty folder."""
        if env is not None and MARK in os.environ:  # by which the worker finds what is left behind
            env = {**env, MARK: os.environ[MARK]}
        with contextlib.ExitStack() as stack:
            if cwd is None:
                folder = tempfile.TemporaryDirectory(prefix="task-", ignore_cleanup_errors=True)
                cwd = stack.enter_context(folder)
            process = self.sub_process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=env,
                start_new_session=True,  # so that one signal reaches all that the command starts
            )
            assert process.stdout
            stack.enter_context(process.stdout)
            line = ""
            for raw in process.stdout:
                line = raw.decode(output_encoding, "backslashreplace").rstrip()
                self.log.info("%s", line)
            return SubprocessResult(process.wait(), line)

    def send_sigterm(self) -> None:
        if self.sub_process and self.sub_process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.sub_process.pid, signal.SIGTERM)

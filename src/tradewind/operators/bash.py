"""Tasks that run a Bash command."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tradewind.operators.subprocess import SubprocessHook, SubprocessResult
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowException, AirflowFailException, AirflowSkipException
from tradewind.sdk.execution.context import context_to_airflow_vars
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.references import Reference
from tradewind.sdk.sensor import BaseSensorOperator

# Linux refuses an argument over 128 KiB, and a character can take four bytes.
_LONGEST_ARGUMENT = 32_000


class _RunsBash(BaseOperator):
    template_fields: Collection[str] = ("bash_command", "env")
    template_fields_renderers: Mapping[str, str] = {"bash_command": "bash", "env": "json"}

    def __init__(
        self,
        *,
        bash_command: str | Reference,
        env: Mapping[str, str | Reference] | Reference | None = None,
        output_encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command: Any = bash_command  # rendering puts a value in a reference's place
        self.env: Any = env
        self.output_encoding = output_encoding

    @cached_property
    def subprocess_hook(self) -> SubprocessHook:
        return SubprocessHook()

    def on_kill(self) -> None:
        self.subprocess_hook.send_sigterm()

    def _run_bash(self, env: Mapping[str, Any] | None, cwd: str | None = None) -> SubprocessResult:
        self.log.info("Running: %s", self.bash_command)
        bash, command = shutil.which("bash") or "bash", str(self.bash_command)
        # Native rendering can leave numbers among the values.
        env = None if env is None else {name: str(value) for name, value in env.items()}
        run = self.subprocess_hook.run_command
        if len(command) <= _LONGEST_ARGUMENT:
            return run([bash, "-c", command], env, self.output_encoding, cwd)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".sh") as script:
            script.write(command)
            script.flush()
            return run([bash, script.name], env, self.output_encoding, cwd)


class BashOperator(_RunsBash):
    """Runs a command or a script. The last line of its output is the task's XCom.

    `env` replaces the environment or, with `append_env`, adds to it.
    """

    template_fields: Collection[str] = ("bash_command", "env", "cwd")
    template_ext: Sequence[str] = (".sh", ".bash")

    def __init__(
        self,
        *,
        append_env: bool = False,
        cwd: str | Reference | None = None,
        skip_on_exit_code: int | Container[int] | None = 99,
        output_processor: Callable[[str], Any] | None = None,
        # Older spellings:
        skip_exit_code: int | None = None,
        xcom_push: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if xcom_push is not None:
            kwargs["do_xcom_push"] = xcom_push
        super().__init__(**kwargs)
        self.append_env = append_env
        self.cwd: Any = cwd
        codes = skip_on_exit_code if skip_exit_code is None else skip_exit_code
        self.skip_on_exit_code = [codes] if isinstance(codes, int) else codes or []
        self.output_processor = output_processor

    def get_env(self, context: Context) -> dict[str, str]:
        inherited = os.environ if self.env is None or self.append_env else {}
        about_task = context_to_airflow_vars(context, in_env_var_format=True)
        return {**inherited, **(self.env or {}), **about_task}

    def execute(self, context: Context) -> Any:
        if self.cwd is not None and not Path(self.cwd).is_dir():
            raise AirflowException(f"cwd {self.cwd!r} is not a folder. Create it, or name another.")
        exit_code, last_line = self._run_bash(self.get_env(context), self.cwd)
        if exit_code in self.skip_on_exit_code:
            raise AirflowSkipException(f"The command exited with code {exit_code}.")
        if exit_code:
            said = f" Its last line was: {last_line}" if last_line else ""
            raise AirflowException(f"The command exited with code {exit_code}.{said}")
        return self.output_processor(last_line) if self.output_processor else last_line


class BashSensor(_RunsBash, BaseSensorOperator):
    """Waits until a command exits with 0. With `retry_exit_code`, any other code is a failure."""

    _remembers_nothing = True

    def __init__(self, *, retry_exit_code: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.retry_exit_code = retry_exit_code

    def poke(self, context: Context) -> bool:
        exit_code = self._run_bash(self.env).exit_code
        if self.retry_exit_code is not None and exit_code not in (0, self.retry_exit_code):
            raise AirflowFailException(
                f"The command exited with code {exit_code}, which is neither 0 nor "
                f"retry_exit_code ({self.retry_exit_code})."
            )
        return exit_code == 0

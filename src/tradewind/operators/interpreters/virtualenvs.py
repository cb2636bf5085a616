"""Building a virtual environment, with uv or else with venv and pip."""

import hashlib
import json
import logging
import os
import shutil
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from tradewind.config import settings
from tradewind.operators.interpreters.package_index import without_credentials
from tradewind.operators.subprocess import SubprocessHook
from tradewind.processes.locks import file_lock
from tradewind.sdk.exceptions import AirflowConfigException, AirflowException

log = logging.getLogger("airflow.task")

_METHOD = settings.VENV_INSTALL_METHOD
_COMPLETE = "tradewind-complete"  # written last, so a folder without it is a broken build
_LONGEST_BUILD = 3600


@dataclass(frozen=True, kw_only=True)
class Recipe:
    python: str  # a path, or a name such as `python3.12`
    system_site_packages: bool
    requirements: Sequence[str] = ()  # the lines of a requirements file
    install_options: Sequence[str] = ()
    index_urls: Sequence[str] | None = None  # None: the installer's own; empty: no index
    prefers_uv: bool = True  # where the setting leaves the choice open

    def build(self, folder: Path) -> str:
        """Gives the path of the new environment's interpreter."""
        uv = _uv(self.prefers_uv)
        self._create(folder, uv)
        if self.system_site_packages:
            _share_worker_packages(folder)
        if self.requirements or self.install_options:  # an option may name a package
            self._install(folder, uv)
        return _python_in(folder)

    @contextmanager
    def temporary(self) -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="venv-", ignore_cleanup_errors=True) as folder:
            yield self.build(Path(folder))

    def cached(self, cache: Path, cache_keys: Sequence[str]) -> str:
        """Built once, however many tasks ask for it at the same time."""
        folder = cache.absolute() / f"venv-{self._digest(cache_keys)}"
        if not _is_complete(folder):
            cache.mkdir(parents=True, exist_ok=True)
            log.info("Building %s, or waiting for the task that does.", folder)
            with file_lock(folder.with_suffix(".lock"), _LONGEST_BUILD):
                if not _is_complete(folder):
                    shutil.rmtree(folder, ignore_errors=True)
                    self.build(folder)
                    (folder / _COMPLETE).touch()
        log.info("Using the environment %s.", folder)
        return _python_in(folder)

    def _digest(self, cache_keys: Sequence[str]) -> str:
        # A new password for the same index must not cause a new build.
        urls = self.index_urls and [without_credentials(url) for url in self.index_urls]
        parts = [asdict(self) | {"index_urls": urls}, cache_keys, sys.prefix, sys.version]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def _create(self, folder: Path, uv: str | None) -> None:
        if uv:
            command = [uv, "venv", "--no-project", "--allow-existing", "--python", self.python]
        elif found := shutil.which(self.python):
            command = [found, "-m", "venv"]
        else:
            raise AirflowException(
                f"{self.python} is not on the worker's PATH. "
                f"Install it, or set {_METHOD} to uv, which can fetch it."
            )
        if self.system_site_packages:
            command.append("--system-site-packages")
        cure = "Install that Python, with its venv module, or choose another python_version."
        _run([*command, str(folder)], {}, f"Creating an environment of {self.python}", cure)

    def _install(self, folder: Path, uv: str | None) -> None:
        # In a file, because a line may be an option, and may hold a password.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as listing:
            listing.write("\n".join(self.requirements))
            listing.flush()
            python = _python_in(folder)
            cure = "Correct requirements, index_urls or pip_install_options."
            if uv:
                command = [uv, "pip", "install", "--python", python]
                cure += f" If they need pip itself, set {_METHOD} to pip."
            else:
                command = [python, "-m", "pip", "install", "--disable-pip-version-check"]
            if self.index_urls is not None and not self.index_urls:
                command += [] if "--no-index" in self.install_options else ["--no-index"]
            command += [*self.install_options, "-r", listing.name]
            _run(command, self._index_variables(uv), "Installing the requirements", cure)

    def _index_variables(self, uv: str | None) -> dict[str, str]:
        """Unlike arguments, these do not show a password to the machine's other users."""
        if not self.index_urls:
            return {}
        first, *others = self.index_urls
        if uv:
            return {"UV_DEFAULT_INDEX": first} | ({"UV_INDEX": " ".join(others)} if others else {})
        extra = {"PIP_EXTRA_INDEX_URL": " ".join(others)} if others else {}
        return {"PIP_INDEX_URL": first} | extra


def _uv(is_preferred: bool) -> str | None:
    method = _METHOD.get()
    if method == "pip" or (method == "auto" and not is_preferred):
        return None
    found = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    if method == "uv" and not found:
        raise AirflowConfigException(
            f"{_METHOD} is uv, which is not on the worker's PATH. Install it, or use auto."
        )
    return found


def _python_in(folder: Path) -> str:
    return str(folder / "bin" / "python")


def _is_complete(folder: Path) -> bool:
    # The interpreter is a link, which an upgrade of the system can break.
    return (folder / _COMPLETE).exists() and Path(_python_in(folder)).exists()


def _share_worker_packages(folder: Path) -> None:
    """Python's own flag reaches only the base installation, and the worker may be in a venv."""
    base = {"base": str(folder), "platbase": str(folder)}
    packages = Path(sysconfig.get_path("purelib", "venv", base))
    if sys.prefix != sys.base_prefix and packages.is_dir():  # it is not, for another version
        shared = site.getsitepackages([sys.prefix])
        lines = (f"import site; site.addsitedir({path!a})\n" for path in shared)
        # Such files are read in order of name, and the requirements' own must come first.
        (packages / "zz_tradewind_worker.pth").write_text("".join(lines))


def _run(command: Sequence[str], variables: Mapping[str, str], what: str, cure: str) -> None:
    hook = SubprocessHook()
    try:
        exit_code, _ = hook.run_command(command, {**os.environ, **variables}, cwd=str(Path.cwd()))
    finally:
        hook.send_sigterm()  # if the task was interrupted
    if exit_code:
        program = Path(command[0]).name
        raise AirflowException(
            f"{what} failed: {program} exited with code {exit_code}, and the log says why. {cure}"
        )

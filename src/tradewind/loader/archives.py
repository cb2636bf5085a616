"""Zipped DAGs.

Each version of an archive is unpacked into a folder of its own. A task that imports a helper or
reads a template late then gets the version that it started with, whatever has replaced the file.
"""

import hashlib
import io
import os
import shutil
import sys
import tempfile
import time
import zipfile
import zlib
from contextlib import suppress
from inspect import getattr_static
from pathlib import Path

from tradewind.config.sources import scratch
from tradewind.loader.finding import mentions_dags
from tradewind.model.errors import TradewindError

_LARGEST_CONTENTS = 2**30
_KEPT_UNUSED = 3 * 86400  # seconds, for the tasks that are still running an older version
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class BadArchive(TradewindError):
    pass


def may_define_dags(path: Path, *, safe_mode: bool) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _size(archive) > _LARGEST_CONTENTS or bool(_dag_files(archive, safe_mode))
    except _DAMAGE:
        return True


def open_for_import(path: Path, content: bytes, *, safe_mode: bool) -> list[Path]:
    """Unpack the archive, make its modules importable, and give the DAG files at its root."""
    version = _store() / _digest(bytes(path)) / _digest(content)
    folder = version / path.name
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if _size(archive) > _LARGEST_CONTENTS:
                raise BadArchive("It unpacks to more than 1 GB. Move its data elsewhere.")
            names = _dag_files(archive, safe_mode)
            if not folder.is_dir():
                _unpack(archive, folder)
        os.utime(version)  # not the folder itself, which may be among the inputs of an import
    except _DAMAGE as error:
        raise BadArchive(
            f"It is not a zip file that can be read: {error}. Build it again, and move it into "
            "the DAG folder only once it is complete."
        ) from None
    except OSError as error:
        raise BadArchive(f"It cannot be unpacked into {version}: {error}.") from None
    _put_first(folder)
    return [folder / name for name in names]


def _dag_files(archive: zipfile.ZipFile, safe_mode: bool) -> list[str]:
    return [
        name
        for name in sorted(set(archive.namelist()))
        if name.lower().endswith(".py") and "/" not in name and not name.startswith(".")
        if not safe_mode or mentions_dags(archive.read(name))
    ]


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    version = folder.parent
    version.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=version))
    try:
        archive.extractall(draft)
        for member in archive.infolist():
            is_executable = member.external_attr >> 16 & 0o100
            file = (draft / member.filename).resolve()
            if is_executable and file.is_relative_to(draft.resolve()) and file.is_file():
                file.chmod(0o755)
        draft.rename(folder)
    except OSError:
        if not folder.is_dir():  # or else another process was quicker
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for other in version.parent.iterdir():
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - _KEPT_UNUSED:
                shutil.rmtree(other)


def _put_first(folder: Path) -> None:
    """A `DagBag` reads many archives in one process, and their helpers may share names."""
    store, own = f"{_store()}/", f"{folder}/"
    sys.path[:] = [str(folder), *(entry for entry in sys.path if not str(entry).startswith(store))]
    for name, module in list(sys.modules.items()):
        file = str(getattr_static(module, "__file__", ""))
        if file.startswith(store) and not file.startswith(own) and module.__spec__:
            del sys.modules[name]


def _size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def _store() -> Path:
    return scratch() / "unpacked"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]

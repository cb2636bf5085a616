"""Files: plain, compressed, or inside a zip archive."""

import bz2
import gzip
import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


def mkdirs(path: str | os.PathLike[str], mode: int) -> None:
    """Make a folder and its parents with exactly this mode, whatever the umask."""
    folder = Path(path).absolute()
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(exist_ok=True)
            each.chmod(mode)


def correct_maybe_zipped(fileloc: str | Path | None) -> str | Path | None:
    """The zip archive that the path leads into, if any, or else the path."""
    archive = fileloc and _archive_of(Path(fileloc))
    return str(archive) if archive else fileloc


def open_maybe_zipped(fileloc: str | Path, mode: str = "r") -> IO[Any]:
    path = Path(fileloc)
    if not (archive := _archive_of(path)):
        return path.open(mode)
    member = zipfile.Path(archive, str(path.relative_to(archive))).open("rb")
    return member if "b" in mode else io.TextIOWrapper(member)


def uncompress_file(input_file_name: str, file_extension: str, dest_dir: str) -> str:
    """The name of a new file in `dest_dir`."""
    if not (opener := _OPENERS.get(file_extension.lower())):
        raise NotImplementedError(f"uncompress_file reads .gz and .bz2, not {file_extension}.")
    with (
        opener(input_file_name) as packed,
        tempfile.NamedTemporaryFile(dir=dest_dir, delete=False) as plain,
    ):
        shutil.copyfileobj(packed, plain)
    return plain.name


def _archive_of(path: Path) -> Path | None:
    return next((p for p in path.parents if p.suffix == ".zip" and zipfile.is_zipfile(p)), None)

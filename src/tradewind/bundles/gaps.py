"""What a commit only points to, and a checkout therefore lacks: submodules and files in Git LFS."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tradewind.model.text import some_of

_POINTER = b"version https://git-lfs.github.com/spec/"
_LARGEST_POINTER = 1024
_MOST_NAMED = 5


@lru_cache(maxsize=64)
def warnings(bundle: str, folder: Path) -> tuple[str, ...]:
    """About a folder of a checkout. Remembered, as a checkout never changes."""
    submodules, pointers = list[Path](), list[Path]()
    for parent, folders, files in os.walk(folder):
        if not folders and not files:  # git makes an empty folder for nothing else
            submodules.append(Path(parent))
        pointers += filter(_is_pointer, (Path(parent, name) for name in files))
    gaps = (
        (submodules, "Submodules are not fetched, so these are empty", "Declare each as a bundle"),
        (pointers, "Git LFS is not fetched, so these hold only pointers", "Commit their contents"),
    )
    return tuple(
        f"{what} in bundle {bundle!r}: {_some(paths, folder)}. {cure}, or deliver them another way."
        for paths, what, cure in gaps
        if paths
    )


def _is_pointer(path: Path) -> bool:
    with suppress(OSError):  # it may be a link that leads nowhere
        is_small = path.is_file() and path.stat().st_size < _LARGEST_POINTER
        return is_small and path.read_bytes().startswith(_POINTER)
    return False


def _some(paths: list[Path], folder: Path) -> str:
    return some_of([str(path.relative_to(folder)) for path in sorted(paths)], _MOST_NAMED)

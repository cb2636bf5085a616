"""Finding the files that may define DAGs or plugins."""

import os
from collections.abc import Iterator
from pathlib import Path

from tradewind.loader import ignoring

ARCHIVE = ".zip"
NOT_SEARCHED = "Cannot look for DAGs in"


def walk(root: Path, warnings: list[str]) -> Iterator[Path]:
    """The Python files and archives under a folder that `.airflowignore` lets through, in order."""

    def inside(folder: Path, rules: list[ignoring.Rule], above: tuple[Path, ...]) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            warnings.append(f"{NOT_SEARCHED} {folder}: {error.strerror}.")
            return
        above = (*above, folder.resolve())
        if (folder / ignoring.NAME).is_file():
            try:
                rules = rules + ignoring.read(folder / ignoring.NAME, warnings)
            except (OSError, UnicodeError) as error:  # any file here may be one that must not run
                why = "is not UTF-8 text. Save it as UTF-8"
                if isinstance(error, OSError):
                    why = f"cannot be read: {error.strerror}"
                warnings.append(f"{NOT_SEARCHED} {folder}: its {ignoring.NAME} {why}.")
                return
        for entry in entries:
            # Editors, notebooks and mounted volumes keep copies of DAG files under such names.
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            path, is_dir = Path(entry.path), os.path.isdir(entry)  # noqa: PTH112
            is_candidate = path.resolve() not in above if is_dir else _holds_code(path)
            if is_candidate and not ignoring.ignores(rules, root, path, is_dir, warnings):
                yield from inside(path, rules, above) if is_dir else [path]

    return inside(root, [], ())


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ARCHIVE


def mentions_dags(source: bytes) -> bool:
    # Without the NULs of UTF-16, so that such a file gets an error instead of going unnoticed.
    text = source.lower().replace(b"\0", b"")
    return (b"airflow" in text or b"tradewind" in text) and (b"dag" in text or b"asset" in text)


def may_define_dags(path: Path, *, safe_mode: bool) -> bool:
    """True also of a file that cannot be read, so that it is tried and its problem is shown."""
    try:
        if not is_archive(path):
            return not safe_mode or mentions_dags(path.read_bytes())
        from tradewind.loader import archives

        return archives.may_define_dags(path, safe_mode=safe_mode)
    except OSError:
        return True


def _holds_code(path: Path) -> bool:
    return path.suffix.lower() in (".py", ARCHIVE) and path.is_file()

"""`.airflowignore`, whose lines are regular expressions in Airflow 1 and 2, and globs in 3."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tradewind.config import settings

if TYPE_CHECKING:
    import pathspec

NAME = ".airflowignore"

_COMMENT = re.compile(r"\s*#.*")
_ONLY_IN_REGEXP = re.compile(r"\.[*+]|[\\|()+$]|^\^")
_ONLY_IN_GLOB = re.compile(r"[*?]|^[!/]")


@dataclass(frozen=True)
class Rule:
    line: str
    file: Path
    regexp: re.Pattern[str] | None  # searched for in the path from the DAG folder
    glob: "pathspec.GitIgnoreSpec | None"  # matched as git would, from the file's own folder


def read(file: Path, warnings: list[str]) -> list[Rule]:
    """Raises `OSError` or `UnicodeError`."""
    text = file.read_text(encoding="utf-8-sig")
    rules = []
    for number, written in enumerate(text.splitlines(), 1):
        if line := _COMMENT.sub("", written).strip():
            try:
                rules.append(_rule(line, file))
            except (re.error, ValueError) as error:
                warnings.append(f"Line {number} of {file}, {line!r}, is not obeyed: {error}.")
    return rules


def ignores(rules: list[Rule], root: Path, path: Path, is_dir: bool, warnings: list[str]) -> bool:
    slash = "/" if is_dir else ""
    ignored, doubtful = False, None
    for rule in rules:
        if rule.glob and rule.glob.match_file(f"{path.relative_to(rule.file.parent)}{slash}"):
            ignored = not rule.line.startswith("!")
        elif rule.regexp and rule.regexp.search(str(path.relative_to(root))):
            if not rule.glob:
                return True
            doubtful = rule
    if doubtful and not ignored:
        warnings.append(
            f"{path} is ignored, because {doubtful.line!r} in {doubtful.file} matches it as a "
            f"regular expression, though not as a glob. Set {settings.IGNORE_FILE_SYNTAX} to say "
            "which is meant."
        )
    return ignored or doubtful is not None


def _rule(line: str, file: Path) -> Rule:
    import pathspec  # here, as every task's process loads this module

    syntax = settings.IGNORE_FILE_SYNTAX.get()
    if not syntax and _ONLY_IN_REGEXP.search(line):
        syntax = "regexp"
    elif not syntax and _ONLY_IN_GLOB.search(line):
        syntax = "glob"
    regexp = None if syntax == "glob" else re.compile(line)
    patterns = [line.removeprefix("!")]
    glob = None if syntax == "regexp" else pathspec.GitIgnoreSpec.from_lines(patterns)
    return Rule(line, file, regexp, glob)

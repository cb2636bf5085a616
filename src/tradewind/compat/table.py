"""Reading the files in `paths/`, which together say what each `airflow.*` path holds.

A path lists names that `[homes]` locates. `Old=Name` serves a name under another, `module:name`
needs no entry in `[homes]`, and `*module` serves everything public in a module. The parents of a
path exist without being listed. A file that imports one of `[paths_before_3]` cannot be meant for
Airflow 3.

`[[unsupported]]` has names that Airflow has and Tradewind lacks, and what to use instead. A path
that lists such a name serves a stand-in, which can be imported and fails when it is used.
"""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

STAND_INS = "tradewind.compat.stand_ins"

# Names that Airflow 3 dropped from paths that it kept.
_NAMES_BEFORE_3 = frozenset({"days_ago", "apply_defaults", "DummyOperator"})


@dataclass
class Contents:
    names: dict[str, str] = field(default_factory=dict)  # as `module:attribute`
    mirrors: str | None = None  # a module whose public names it also has


@dataclass
class Table:
    paths: dict[str, Contents]
    before_3: frozenset[str]
    unsupported: dict[str, str]  # by name, what to use instead

    def refusal(self, name: str) -> str | None:
        instead = self.unsupported.get(name)
        return f"{name} is not supported by Tradewind. {instead}" if instead else None

    def predates_3(self, path: str, name: str) -> bool:
        """Whether `from path import name` fails on Airflow 3, and worked before."""
        return path in self.before_3 or (path in self.paths and name in _NAMES_BEFORE_3)


@cache
def table() -> Table:
    files = sorted(Path(__file__).with_name("paths").glob("*.toml"))
    parts = [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
    homes = {name: module for module, names in _entries(parts, "homes") for name in names.split()}
    unsupported = {
        name: entry["instead"]
        for part in parts
        for entry in part.get("unsupported", ())
        for name in entry["names"].split()
        if name not in homes
    }
    homes |= dict.fromkeys(unsupported, STAND_INS)
    paths: dict[str, Contents] = {}
    for path, text in (*_entries(parts, "paths"), *_entries(parts, "paths_before_3")):
        _fill(paths.setdefault(path, Contents()), text, homes)
        while path := path.rpartition(".")[0]:
            paths.setdefault(path, Contents())
    return Table(paths, frozenset(dict(_entries(parts, "paths_before_3"))), unsupported)


def _entries(parts: list[dict[str, Any]], section: str) -> list[tuple[str, str]]:
    return [entry for part in parts for entry in part.get(section, {}).items()]


def _fill(contents: Contents, text: str, homes: dict[str, str]) -> None:
    for word in text.split():
        if word.startswith("*"):
            contents.mirrors = word[1:]
        else:
            alias, _, target = word.rpartition("=")
            module, _, name = target.rpartition(":")
            contents.names[alias or name] = f"{module or homes[name]}:{name}"

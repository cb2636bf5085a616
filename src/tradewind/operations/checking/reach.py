"""Following a DAG file into the functions that it mentions, across the user's own modules.

A helper module often serves many DAGs. What one of its functions needs concerns only the files
that can come to call it.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tradewind.operations.checking.outline import TOP, Binding, Import, Mention, Part, outline_of

_FOUND_FIRST = {"airflow", "tradewind", *sys.stdlib_module_names}  # whatever the folders hold


class Place(NamedTuple):
    file: Path
    line: int | None


class Use(NamedTuple):
    meanings: tuple[str, ...]  # dotted names in Airflow: several, where imports are alternatives
    is_use: bool
    is_at_top: bool
    place: Place


@dataclass
class Reach:
    imports: list[tuple[Import, Place]] = field(default_factory=list)  # of others' modules
    uses: list[Use] = field(default_factory=list)
    connections: dict[str, Place] = field(default_factory=dict)
    moving_starts: list[Place] = field(default_factory=list)


def reach_of(files: Iterable[Path], folders: Sequence[Path]) -> Reach:
    """`folders` are those in which the user's modules are sought."""
    walk = _Walk(tuple(folders))
    for file in files:
        walk.enter(file, TOP)
    return walk.finish()


class _Walk:
    def __init__(self, folders: tuple[Path, ...]) -> None:
        self._folders, self._found = folders, Reach()
        self._pending: list[tuple[Path, str]] = []
        self._entered: set[tuple[Path, str]] = set()

    def enter(self, file: Path, name: str) -> None:
        if (file, name) not in self._entered and name in outline_of(file).parts:
            self._entered.add((file, name))
            self._pending.append((file, name))

    def finish(self) -> Reach:
        for file, name in self._pending:  # which grows meanwhile
            self._read(file, outline_of(file).parts[name])
        return self._found

    def _read(self, file: Path, part: Part) -> None:
        for each in part.imports:
            if modules := self._modules(file, Binding(each.dotted, each.level)):
                for module, _ in modules:
                    self.enter(module, TOP)
            elif not (each.level or each.is_optional):
                self._found.imports.append((each, Place(file, each.line)))
        for mention in part.mentions:
            self._follow(file, part, mention)
        for conn_id, line in part.connections.items():
            self._found.connections.setdefault(conn_id, Place(file, line))
        moving = filter(outline_of(file).reads_the_clock, part.starts)
        self._found.moving_starts += [Place(file, value.lineno) for value in moving]

    def _follow(self, file: Path, part: Part, mention: Mention) -> None:
        first = mention.words[0]
        if first == "globals":  # any function may be picked by its name
            self._enter_all(file)
        elif first in part.bindings or first not in part.own_names:
            meanings = tuple(self._meanings(file, mention.words, part, set()))
            if meanings and all(each.partition(".")[0] == "airflow" for each in meanings):
                place = Place(file, mention.line)
                self._found.uses.append(Use(meanings, mention.is_use, mention.is_at_top, place))

    def _meanings(
        self, file: Path, words: Sequence[str], part: Part | None, tried: set[object]
    ) -> Iterator[str]:
        """The names of others that `words` may stand for. Parts of the user's own are entered."""
        if (file, words[0]) in tried or TOP not in (parts := outline_of(file).parts):
            return
        tried.add((file, words[0]))
        self.enter(file, words[0])
        top = parts[TOP].bindings
        named = (part and part.bindings.get(words[0])) or top.get(words[0], [])
        options = [(binding, words[1:]) for binding in named]
        if not named and words[0] not in parts:
            options = [(binding, words) for binding in top.get("*", ())]
        for binding, rest in options:
            whole = Binding(".".join(filter(None, [binding.dotted, *rest])), binding.level)
            if not (modules := self._modules(file, whole)):
                yield whole.dotted
            elif (inner := modules[-1])[1]:
                yield from self._meanings(*inner, None, tried)
            else:  # the module itself is passed on, as to `getattr`
                self._enter_all(inner[0])

    def _enter_all(self, file: Path) -> None:
        for name in outline_of(file).parts:
            self.enter(file, name)

    def _modules(self, importer: Path, name: Binding) -> list[tuple[Path, tuple[str, ...]]]:
        if name.level:
            return _along(importer.parents[name.level - 1 : name.level], name.dotted, True)
        return _along(self._folders, name.dotted, False)


@cache
def _along(
    roots: tuple[Path, ...], dotted: str, is_relative: bool
) -> list[tuple[Path, tuple[str, ...]]]:
    """The user's modules on the way to a dotted name, each with the words that remain."""
    words = tuple(filter(None, dotted.split(".")))
    if not is_relative and words[0] in _FOUND_FIRST:
        return []
    for root in roots:
        found = [
            (file, words[depth:])
            for depth in range(0 if is_relative else 1, len(words) + 1)
            for step in [root.joinpath(*words[:depth])]
            for file in (step / "__init__.py", Path(f"{step}.py"))
            if file.is_file()
        ]
        if found:
            return found
    return []

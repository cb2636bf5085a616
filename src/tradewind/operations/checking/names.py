"""What a name in the user's code stands for, across the user's own modules."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tradewind.operations.checking.outline import TOP, Binding, Part, outline_of

_FOUND_FIRST = {"airflow", "tradewind", *sys.stdlib_module_names}  # whatever the folders hold


class Scope(NamedTuple):
    file: Path
    name: str

    @property
    def part(self) -> Part:
        return outline_of(self.file).parts[self.name]


class Names:
    """`folders` are those in which the user's modules are sought."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = tuple(folders)

    def modules(self, importer: Path, name: Binding) -> list[tuple[Path, tuple[str, ...]]]:
        """The user's modules on the way to a dotted name, each with the words that remain."""
        if name.level:
            return _along(importer.parents[name.level - 1 : name.level], name.dotted, True)
        return _along(self._folders, name.dotted, False)

    def origins(
        self, scope: Scope, words: tuple[str, ...], tried: frozenset[object] = frozenset()
    ) -> Iterator[str | tuple[Scope, tuple[str, ...]]]:
        """Each dotted name of others that `words` may stand for, or place where the user defines
        them, with the words that they have there. A whole module has none."""
        first, parts = words[0], outline_of(scope.file).parts
        if (scope, first) in tried or TOP not in parts:
            return
        if first not in scope.part.bindings:
            if first in scope.part.own_names and scope.name != TOP:
                yield scope, words
                return
            scope = Scope(scope.file, TOP)
        options = [(binding, words[1:]) for binding in scope.part.bindings.get(first, ())]
        if scope.name == TOP and (first in parts or first in scope.part.own_names):
            yield scope, words
        elif not options:
            options = [(binding, words) for binding in scope.part.bindings.get("*", ())]
        for binding, rest in options:
            whole = Binding(".".join(filter(None, [binding.dotted, *rest])), binding.level)
            if not (modules := self.modules(scope.file, whole)):
                # Which names another library's `*` brings is not known.
                if rest is not words or whole.dotted.startswith("airflow."):
                    yield whole.dotted
            elif (inner := modules[-1])[1]:
                yield from self.origins(Scope(inner[0], TOP), inner[1], tried | {(scope, first)})
            else:
                yield Scope(inner[0], TOP), ()

    def own(self, scope: Scope, words: tuple[str, ...]) -> list[tuple[Scope, tuple[str, ...]]]:
        origins = self.origins(scope, words) if words else ()
        return [each for each in origins if not isinstance(each, str) and each[1]]

    def in_airflow(self, scope: Scope, words: tuple[str, ...]) -> tuple[str, ...]:
        """Several, where imports are alternatives. None, unless all of them are Airflow's."""
        meanings = tuple(each for each in self.origins(scope, words) if isinstance(each, str))
        return meanings if all(each.partition(".")[0] == "airflow" for each in meanings) else ()


@cache
def _along(
    roots: tuple[Path, ...], dotted: str, is_relative: bool
) -> list[tuple[Path, tuple[str, ...]]]:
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

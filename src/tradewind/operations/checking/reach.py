"""Following a DAG file into the functions that it mentions, across the user's own modules.

A helper module often serves many DAGs. What one of its functions needs concerns only the files
that can come to call it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tradewind.operations.checking import objects, starts
from tradewind.operations.checking.names import Names, Scope
from tradewind.operations.checking.outline import TOP, Binding, How, Import, Mention, outline_of


class Place(NamedTuple):
    file: Path
    line: int | None


class Use(NamedTuple):
    meanings: tuple[str, ...]  # dotted names in Airflow: several, where imports are alternatives
    how: How
    is_at_top: bool
    place: Place


@dataclass
class Reach:
    imports: list[tuple[Import, Place]] = field(default_factory=list)  # of others' modules
    uses: list[Use] = field(default_factory=list)
    connections: dict[str, Place] = field(default_factory=dict)
    # Hooks' dotted names, each with a text that it is given first, which may be a Connection's id.
    hooks: dict[tuple[str, str], Place] = field(default_factory=dict)
    moving_starts: list[Place] = field(default_factory=list)


def reach_of(entries: Iterable[Scope], folders: Sequence[Path]) -> Reach:
    """`folders` are those in which the user's modules are sought."""
    walk = _Walk(Names(folders))
    for file, name in entries:
        walk.enter(file, TOP)
        walk.enter(file, name)
    return walk.finish()


class _Walk:
    def __init__(self, names: Names) -> None:
        self._names, self._found = names, Reach()
        self._pending: list[Scope] = []
        self._entered: set[Scope] = set()

    def enter(self, file: Path, name: str) -> None:
        if (scope := Scope(file, name)) not in self._entered and name in outline_of(file).parts:
            self._entered.add(scope)
            self._pending.append(scope)

    def finish(self) -> Reach:
        for scope in self._pending:  # which grows meanwhile
            self._read(scope)
        moving = starts.moving(self._names, self._pending)
        self._found.moving_starts = [Place(scope.file, node.lineno) for scope, node in moving]
        return self._found

    def _read(self, scope: Scope) -> None:
        file, part, found = scope.file, scope.part, self._found
        for each in part.imports:
            if modules := self._names.modules(file, Binding(each.dotted, each.level)):
                for module, _ in modules:
                    self.enter(module, TOP)
            elif not (each.level or each.is_optional):
                found.imports.append((each, Place(file, each.line)))
        for mention in part.mentions:
            self._follow(scope, mention)
        for call, is_at_top in part.calls:
            for kind, how in objects.deeds(self._names, scope, call):
                found.uses.append(Use(kind, how, is_at_top, Place(file, call.lineno)))
        for conn_id, line in part.connections.items():
            found.connections.setdefault(conn_id, Place(file, line))
        for (words, text), line in part.hooks.items():
            for hook in self._names.in_airflow(scope, words):
                found.hooks.setdefault((hook, text), Place(file, line))

    def _follow(self, scope: Scope, mention: Mention) -> None:
        if mention.words[0] == "globals":  # any function may be picked by its name
            self._enter_all(scope.file)
        for origin in self._names.origins(scope, mention.words):
            match origin:
                case (home, ()):  # the module itself is passed on, as to `getattr`
                    self._enter_all(home.file)
                case (home, words) if home.name == TOP:
                    self.enter(home.file, words[0])
        if meanings := self._names.in_airflow(scope, mention.words):
            place = Place(scope.file, mention.line)
            self._found.uses.append(Use(meanings, mention.how, mention.is_at_top, place))

    def _enter_all(self, file: Path) -> None:
        for name in outline_of(file).parts:
            self.enter(file, name)

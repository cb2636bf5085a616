"""Tracing each `start_date` back, to see whether it comes from the clock."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tradewind.operations.checking.names import Names, Scope
from tradewind.operations.checking.outline import RETURNED, TOP, last_word, outline_of, words_of

_CLOCKS = frozenset({"now", "utcnow", "today", "yesterday", "days_ago"})
_ZONES = frozenset({"tz", "tzinfo"})  # as in `tzinfo=datetime.now().astimezone().tzinfo`
_KEY = "start_date"


class Value(NamedTuple):
    scope: Scope
    node: ast.expr


def moving(names: Names, scopes: Sequence[Scope]) -> Iterator[Value]:
    """Where the clock is read for a DAG or a task that is made in one of the scopes."""
    trace = _Trace(names, scopes)
    for scope in scopes:
        for call in (each.node for each in scope.part.calls):
            callee = last_word(call.func)
            is_dated = callee in ("DAG", "dag") or callee.endswith(("Operator", "Sensor"))
            for keyword in call.keywords:
                given = Value(scope, keyword.value)
                if keyword.arg == "default_args" or (is_dated and not keyword.arg):
                    yield from trace.clocks(given, _KEY)
                elif is_dated and keyword.arg == _KEY:
                    yield from trace.clocks(given, None)


class _Trace:
    def __init__(self, names: Names, scopes: Sequence[Scope]) -> None:
        self._names, self._scopes = names, scopes
        self._seen: set[tuple[ast.expr, str | None]] = set()

    def clocks(self, value: Value, key: str | None) -> Iterator[Value]:
        """With a `key`, only those that go into that entry of the dict which the value is."""
        pending = [(value, key)]
        for value, key in pending:  # which grows meanwhile
            node = value.node
            if (node, key) in self._seen:
                continue
            self._seen.add((node, key))
            if not key and isinstance(node, ast.Call) and last_word(node.func) in _CLOCKS:
                yield value
            else:
                pending += ((each, key) for each in self._elsewhere(value))
                pending += ((Value(value.scope, each), its) for each, its in _within(node, key))

    def _elsewhere(self, value: Value) -> Iterator[Value]:
        """What a name has been given, or what a function returns."""
        is_call = isinstance(value.node, ast.Call)
        words = words_of(getattr(value.node, "func", value.node))
        for scope, (first, *rest) in self._names.own(value.scope, words):
            if scope.name == TOP and first in outline_of(scope.file).parts:
                # Of a class, only the constant or the method that is named.
                scope, member = Scope(scope.file, first), rest[0] if rest else first
                keys = [RETURNED + member if is_call else member]
            elif is_call:
                keys = [RETURNED + (rest[0] if first in ("self", "cls") and rest else first)]
            else:
                keys = [first, *(f"{first}.{word}" for word in rest[:1])]
                yield from self._arguments(scope, first)
            yield from (Value(scope, node) for k in keys for node in scope.part.values.get(k, ()))

    def _arguments(self, function: Scope, name: str) -> Iterator[Value]:
        if name not in (parameters := function.part.parameters):
            return
        wanted, index = (Scope(function.file, TOP), (function.name,)), parameters.index(name)
        for scope in self._scopes:
            for call in (each.node for each in scope.part.calls):
                if wanted in self._names.own(scope, words_of(call.func)):
                    named = (each.value for each in call.keywords if each.arg == name)
                    yield from (Value(scope, n) for n in (*call.args[index : index + 1], *named))


def _within(node: ast.expr, key: str | None) -> Iterator[tuple[ast.expr, str | None]]:
    """The parts of an expression that go into its value, each with the key to look for in it."""
    match node:
        case ast.Subscript(slice=ast.Constant(value=str(entry))):
            yield node.value, key or entry
        case ast.Call(func=ast.Attribute(value=whole, attr="get"), args=[ast.Constant(entry), *_]):
            yield whole, key or str(entry)
        case ast.Dict() if key:
            for name, item in zip(node.keys, node.values, strict=True):
                if name is None or getattr(name, "value", None) == key:
                    yield item, None if name else key
        case ast.Call():
            if isinstance(node.func, ast.Attribute):
                yield node.func.value, key
            yield from ((argument, key) for argument in node.args)
            for keyword in node.keywords:
                if keyword.arg not in _ZONES:
                    yield keyword.value, None if keyword.arg == key else key
        case ast.IfExp():
            yield from ((node.body, key), (node.orelse, key))
        case ast.Attribute() if words_of(node):
            pass  # a name, which is followed as a whole
        case _:
            children = ast.iter_child_nodes(node)
            yield from ((child, key) for child in children if isinstance(child, ast.expr))

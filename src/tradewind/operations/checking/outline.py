"""What one module imports and uses, part by part, as far as its text tells."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

TOP = ""  # the part that runs when the module is imported

# Code that is handed to these runs in another interpreter, with other libraries.
_ELSEWHERE = re.compile(r"virtualenv|external_?python|task\.(docker|kubernetes)", re.IGNORECASE)
_NEVER_TRUE = re.compile(r"""__name__ == '__main__'|(\w+\.)?TYPE_CHECKING""")
_ABOUT_VERSIONS = re.compile(r"version|airflow_?v?_?\d", re.IGNORECASE)
_CLOCKS = frozenset({"now", "utcnow", "today", "yesterday", "days_ago"})
_CONNECTION_GETTERS = frozenset({"get_connection", "get_connection_from_secrets", "get_hook"})
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Import(NamedTuple):
    module: str
    name: str | None  # after `from module import`
    level: int  # its leading dots
    line: int
    is_optional: bool  # the code copes if it fails
    is_at_top: bool

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, (self.module, self.name)))


class Binding(NamedTuple):
    dotted: str
    level: int


class Mention(NamedTuple):
    words: tuple[str, ...]  # as in `models.Log.event`
    line: int
    is_use: bool  # called, derived from or queried, where `isinstance` only names it
    is_at_top: bool  # so that importing the module has already put it to the test


@dataclass
class Part:
    """A function or a class at the top of a module, or all the rest of it."""

    imports: list[Import] = field(default_factory=list)
    bindings: defaultdict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    mentions: list[Mention] = field(default_factory=list)
    own_names: set[str] = field(default_factory=set)  # of arguments and variables
    connections: dict[str, int] = field(default_factory=dict)  # ids, with their lines
    starts: list[ast.expr] = field(default_factory=list)  # what DAGs are given as `start_date`


@dataclass
class Outline:
    parts: defaultdict[str, Part] = field(default_factory=lambda: defaultdict(Part))
    assigned: dict[str, ast.expr] = field(default_factory=dict)

    def reads_the_clock(self, value: ast.expr, depth: int = 3) -> bool:
        for node in ast.walk(value):
            if isinstance(node, ast.Call) and _last_word(node.func) in _CLOCKS:
                return True
            source = self.assigned.get(node.id) if isinstance(node, ast.Name) else None
            if source and depth and self.reads_the_clock(source, depth - 1):
                return True
        return False


@cache
def outline_of(file: Path) -> Outline:
    """Empty if it cannot be read, of which its import tells."""
    reader = _Reader()
    try:
        reader.visit(ast.parse(file.read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return Outline()
    return reader.outline


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.outline = Outline()
        self._part = self._top = self.outline.parts[TOP]
        self._is_optional, self._lambdas = False, 0

    def visit_FunctionDef(self, node: _Definition) -> None:
        outer, decorators = self._part, " ".join(map(ast.unparse, node.decorator_list))
        if outer is self._top:
            self._part = self.outline.parts[node.name]
            if re.search(r"\basset\b", decorators):  # which makes a DAG without being called
                outer.mentions.append(Mention((node.name,), node.lineno, False, True))
        else:
            outer.own_names.add(node.name)
        for each in (*node.decorator_list, *getattr(node, "bases", ())):
            self._use(each)
        if not isinstance(node, ast.ClassDef):
            self.visit(node.args)
        if not any(_ELSEWHERE.search(_callee(each)) for each in node.decorator_list):
            self._visit_all(node.body)
        self._part = outer

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._lambdas += 1
        self.generic_visit(node)
        self._lambdas -= 1

    def visit_arg(self, node: ast.arg) -> None:
        if self._part is not self._top:
            self._part.own_names.add(node.arg)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self._note_import(alias.name, None, 0, node.lineno)
            bound = alias.name if alias.asname else alias.name.partition(".")[0]
            self._part.bindings[alias.asname or bound].append(Binding(bound, 0))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            name = None if alias.name == "*" else alias.name
            found = self._note_import(node.module or "", name, node.level, alias.lineno)
            self._part.bindings[alias.asname or alias.name].append(
                Binding(found.dotted, node.level)
            )

    def visit_If(self, node: ast.If) -> None:
        test = ast.unparse(node.test)
        self.visit(node.test)
        branches = node.orelse if _NEVER_TRUE.fullmatch(test) else node.body + node.orelse
        self._visit_all(branches, is_optional=bool(_ABOUT_VERSIONS.search(test)))

    def visit_Try(self, node: ast.Try) -> None:
        fallbacks = [statement for handler in node.handlers for statement in handler.body]
        copes = any(map(_survives_a_failed_import, node.handlers))
        self._visit_all(node.body + fallbacks + node.orelse, is_optional=copes)
        self._visit_all(node.finalbody)

    def visit_With(self, node: ast.With) -> None:
        managers = " ".join(ast.unparse(item.context_expr) for item in node.items)
        for item in node.items:
            self.visit(item)
        copes = re.search(r"suppress\(.*(ImportError|ModuleNotFound|Exception)", managers)
        self._visit_all(node.body, is_optional=bool(copes))

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.visit(target)
            if isinstance(target, ast.Name) and node.value:
                if self._part is self._top:
                    self.outline.assigned[target.id] = node.value
                if re.search(r"default|^(dag_)?args$", target.id, re.IGNORECASE):
                    self._note_start_in(node.value)
        if node.value:
            self.visit(node.value)

    visit_AnnAssign = visit_Assign

    def visit_Call(self, node: ast.Call) -> None:
        self._use(node.func)
        callee = _last_word(node.func)
        for argument in node.args:
            (self._use if callee in ("query", "select") else self.visit)(argument)
        if callee in _CONNECTION_GETTERS and node.args:
            self._note_connection(node.args[0])
        for keyword in node.keywords:
            if not (keyword.arg == "python_callable" and _ELSEWHERE.search(_callee(node))):
                self.visit(keyword.value)
            if (keyword.arg or "").endswith("conn_id") and not callee.endswith("Connection"):
                self._note_connection(keyword.value)
            elif keyword.arg == "default_args":
                self._note_start_in(keyword.value)
        if callee in ("DAG", "dag"):
            self._note_start_in(node)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._mention(node, is_use=False)
        elif self._part is not self._top:
            self._part.own_names.add(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if _words(node):
            self._mention(node, is_use=False)
        else:
            self.visit(node.value)

    def _use(self, node: ast.expr) -> None:
        if _words(node):
            self._mention(node, is_use=True)
        else:
            self.visit(node)

    def _mention(self, node: ast.expr, *, is_use: bool) -> None:
        is_at_top = self._part is self._top and not self._lambdas
        self._part.mentions.append(Mention(_words(node), node.lineno, is_use, is_at_top))

    def _visit_all(self, statements: list[ast.stmt], *, is_optional: bool = False) -> None:
        before, self._is_optional = self._is_optional, self._is_optional or is_optional
        for statement in statements:
            self.visit(statement)
        self._is_optional = before

    def _note_import(self, module: str, name: str | None, level: int, line: int) -> Import:
        found = Import(module, name, level, line, self._is_optional, self._part is self._top)
        self._part.imports.append(found)
        return found

    def _note_connection(self, node: ast.expr) -> None:
        given = self.outline.assigned.get(node.id) if isinstance(node, ast.Name) else node
        is_hidden = isinstance(node, ast.Name) and node.id in self._part.own_names
        text = given.value if isinstance(given, ast.Constant) and not is_hidden else None
        if isinstance(text, str) and text and "{{" not in text:
            self._part.connections.setdefault(text, node.lineno)

    def _note_start_in(self, node: ast.expr) -> None:
        if isinstance(node, ast.Call):
            self._part.starts += [each.value for each in node.keywords if each.arg == "start_date"]
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            self._part.starts += [v for k, v in pairs if getattr(k, "value", "") == "start_date"]


def _words(node: ast.expr) -> tuple[str, ...]:
    """Empty unless it is a dotted name."""
    if isinstance(node, ast.Attribute) and (before := _words(node.value)):
        return (*before, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def _last_word(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else "".join(_words(node))


def _callee(node: ast.expr) -> str:
    return ".".join(_words(node.func if isinstance(node, ast.Call) else node))


def _survives_a_failed_import(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    catches = re.search(r"\b(ImportError|ModuleNotFoundError|(Base)?Exception)\b", caught)
    return bool(catches) and not isinstance(handler.body[-1], ast.Raise)

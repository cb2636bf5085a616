"""What one module imports and uses, part by part, as far as its text tells."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

TOP = ""  # the part that runs when the module is imported
RETURNED = "return "  # with a function's name, the key of what it returns

# Code that is handed to these runs in another interpreter, with other libraries.
_ELSEWHERE = re.compile(r"virtualenv|external_?python|task\.(docker|kubernetes)", re.IGNORECASE)
_NEVER_TRUE = re.compile(r"""__name__ == '__main__'|(\w+\.)?TYPE_CHECKING""")
_ABOUT_VERSIONS = re.compile(r"version|airflow_?v?_?\d", re.IGNORECASE)
_CONNECTION_GETTERS = frozenset({"get_connection", "get_connection_from_secrets", "get_hook"})
_ID = re.compile(r"[\w.-]+")  # not a template, nor an address that may hold a password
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


class How(StrEnum):
    NAMED = auto()  # as in `isinstance`
    CALLED = auto()  # or derived from, or selected
    QUERIED = auto()  # through a session
    CHANGED = auto()  # likewise


class Call(NamedTuple):
    node: ast.Call
    is_at_top: bool


class Mention(NamedTuple):
    words: tuple[str, ...]  # as in `models.Log.event`
    line: int
    how: How
    is_at_top: bool  # so that importing the module has already put it to the test


@dataclass
class Part:
    """A function or a class at the top of a module, or all the rest of it."""

    imports: list[Import] = field(default_factory=list)
    bindings: defaultdict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    mentions: list[Mention] = field(default_factory=list)
    own_names: set[str] = field(default_factory=set)  # of arguments and variables
    connections: dict[str, int] = field(default_factory=dict)  # ids, with their lines
    hooks: dict[tuple[tuple[str, ...], str], int] = field(default_factory=dict)  # see `Reach`
    calls: list[Call] = field(default_factory=list)
    values: defaultdict[str, list[ast.expr]] = field(default_factory=lambda: defaultdict(list))
    parameters: list[str] = field(default_factory=list)  # in order, if it is a function


@dataclass
class Outline:
    parts: defaultdict[str, Part] = field(default_factory=lambda: defaultdict(Part))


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
        self._is_optional, self._lambdas, self._function = False, 0, ""

    def visit_FunctionDef(self, node: _Definition) -> None:
        outer, decorators = self._part, " ".join(map(ast.unparse, node.decorator_list))
        if outer is self._top:
            self._part = self.outline.parts[node.name]
            if re.search(r"\basset\b", decorators):  # which makes a DAG without being called
                outer.mentions.append(Mention((node.name,), node.lineno, How.NAMED, True))
        else:
            outer.own_names.add(node.name)
        for each in (*node.decorator_list, *getattr(node, "bases", ())):
            self._use(each)
        if not isinstance(node, ast.ClassDef):
            self._note_parameters(node, is_outermost=outer is self._top)
        around, self._function = self._function, node.name
        if not any(_ELSEWHERE.search(_callee(each)) for each in node.decorator_list):
            # What it imports after a change to `sys.path` cannot be looked for from here.
            moves = (words_of(each)[:2] == ("sys", "path") for each in ast.walk(node))
            self._visit_all(node.body, is_optional=any(moves))
        self._part, self._function = outer, around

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
        # In a task, `except Exception` around the work itself only hides that the work has failed.
        is_for_imports = self._part is self._top or _imports(node.body[-1:] + fallbacks)
        copes = any(_survives_a_failed_import(each, is_for_imports) for each in node.handlers)
        self._visit_all(node.body + fallbacks + node.orelse, is_optional=copes)
        self._visit_all(node.finalbody)

    def visit_With(self, node: ast.With) -> None:
        managers = " ".join(ast.unparse(item.context_expr) for item in node.items)
        for item in node.items:
            self.visit(item)
            self._note_value(item.optional_vars, item.context_expr)
        copes = re.search(r"suppress\(.*(ImportError|ModuleNotFound|Exception)", managers)
        self._visit_all(node.body, is_optional=bool(copes))

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.visit(target)
            self._note_value(target, node.value)
        if node.value:
            self.visit(node.value)

    visit_AnnAssign = visit_Assign

    def visit_For(self, node: ast.For | ast.comprehension) -> None:
        self._note_value(node.target, node.iter)
        self.generic_visit(node)

    visit_comprehension = visit_For

    def visit_Return(self, node: ast.Return) -> None:
        if node.value:
            self._part.values[RETURNED + self._function].append(node.value)
            self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self._part.calls.append(Call(node, self._part is self._top and not self._lambdas))
        self._use(node.func)
        callee = last_word(node.func)
        for argument in node.args:
            (self._use if callee in ("query", "select") else self.visit)(argument)
        if callee in _CONNECTION_GETTERS and node.args:
            self._note_connection(node.args[0])
        elif callee.endswith("Hook") and node.args and (text := self._text(node.args[0])):
            if words := words_of(node.func):
                self._part.hooks.setdefault((words, text), node.lineno)
        elif callee == "update" and isinstance(node.func, ast.Attribute):
            self._note_value(node.func.value, node)
        for keyword in node.keywords:
            if not (keyword.arg == "python_callable" and _ELSEWHERE.search(_callee(node))):
                self.visit(keyword.value)
            if (keyword.arg or "").endswith("conn_id") and not callee.endswith("Connection"):
                self._note_connection(keyword.value)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._mention(node, How.NAMED)
        else:
            self._part.own_names.add(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if words_of(node):
            self._mention(node, How.NAMED)
        else:
            self.visit(node.value)

    def _use(self, node: ast.expr) -> None:
        if words_of(node):
            self._mention(node, How.CALLED)
        else:
            self.visit(node)

    def _mention(self, node: ast.expr, how: How) -> None:
        is_at_top = self._part is self._top and not self._lambdas
        self._part.mentions.append(Mention(words_of(node), node.lineno, how, is_at_top))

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
        if text := self._text(node):
            self._part.connections.setdefault(text, node.lineno)

    def _text(self, node: ast.expr) -> str | None:
        """An id: a literal, or a name that is given one literal and nothing else."""
        if isinstance(node, ast.Name):
            home = self._part if node.id in self._part.own_names else self._top
            given = home.values.get(node.id, [])
            node = given[0] if len(given) == 1 and node.id not in home.parameters else node
        text = node.value if isinstance(node, ast.Constant) else None
        return text if isinstance(text, str) and _ID.fullmatch(text) else None

    def _note_value(self, target: ast.expr | None, value: ast.expr | None) -> None:
        if target and value:
            if isinstance(target, ast.Subscript):
                value = ast.Dict([target.slice], [value])
                target = target.value
            self._part.values[".".join(words_of(target))].append(value)

    def _note_parameters(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, *, is_outermost: bool
    ) -> None:
        self.visit(node.args)
        if is_outermost:
            every = *node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs
            self._part.parameters = [each.arg for each in every]
        for each in node.decorator_list:
            if last_word(each) == "provide_session":
                self._part.values["session"].append(ast.Call(each, [], []))


def words_of(node: ast.AST) -> tuple[str, ...]:
    """Empty unless it is a dotted name."""
    if isinstance(node, ast.Attribute) and (before := words_of(node.value)):
        return (*before, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def last_word(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else "".join(words_of(node))


def _callee(node: ast.expr) -> str:
    return ".".join(words_of(node.func if isinstance(node, ast.Call) else node))


def _imports(statements: list[ast.stmt]) -> bool:
    return any(isinstance(each, ast.Import | ast.ImportFrom) for each in statements)


def _survives_a_failed_import(handler: ast.ExceptHandler, is_for_imports: bool) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    catches = re.search(r"\b(ImportError|ModuleNotFoundError)\b", caught) or (
        is_for_imports and re.search(r"\b(Base)?Exception\b", caught)
    )
    return bool(catches) and not isinstance(handler.body[-1], ast.Raise)

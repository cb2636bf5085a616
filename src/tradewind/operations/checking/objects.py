"""What code does with Airflow's objects, such as `ti`, `dag` and `session`.

An object counts only if the text shows what it is, since `clear`, `add` and `delete` are also the
methods of much else.
"""

import ast
import re
from collections.abc import Iterator

from tradewind.operations.checking.names import Names, Scope
from tradewind.operations.checking.outline import How, last_word, words_of

_CONTEXT = re.compile(r"\w*(context|ctx|kwargs|kw)", re.IGNORECASE)
_IN_CONTEXT = {
    "ti": "TaskInstance",
    "task_instance": "TaskInstance",
    "dag_run": "DagRun",
    "dag": "DAG",
}
# A list of objects counts as one of them, so that loops and indexes need no rule.
_RETURNED_BY = {
    **dict.fromkeys(("get_task_instance", "get_task_instances", "get_previous_ti"), "TaskInstance"),
    **dict.fromkeys(("get_dagrun", "get_last_dagrun", "get_previous_dagrun"), "DagRun"),
    "get_dag": "DAG",
    "get_dagmodel": "DagModel",
}
_OF_THE_SAME_KIND = re.compile(
    r"filter(_by)?|where|join|order_by|limit|all|first|one(_or_none)?|scalar|find|get_current"
)
_SESSIONS = ("Session", "create_session", "provide_session")
_WRITES = ("add", "merge", "delete")
_READS = ("query", "execute", "scalar", "scalars")

Kind = tuple[str, ...]  # the dotted names that its class may have, if that is Airflow's


def deeds(names: Names, scope: Scope, call: ast.Call) -> Iterator[tuple[Kind, How]]:
    if not isinstance(call.func, ast.Attribute):
        return
    method, owner = call.func.attr, call.func.value
    kind = _kind(names, scope, owner)
    is_session = bool(kind) and all(each.endswith(_SESSIONS) for each in kind)
    # Airflow's models are in no other session, whoever has handed this one over.
    if is_session or "session" in last_word(owner).lower():
        if method in _READS and (queried := kind if is_session else _kind(names, scope, call)):
            yield queried, How.QUERIED
        elif method in _WRITES and call.args and (row := _kind(names, scope, call.args[0])):
            yield row, How.CHANGED
    elif kind and method in ("delete", "update") and _is_query(scope, owner):
        yield kind, How.CHANGED
    elif kind:
        yield tuple(f"{each}.{method}" for each in kind), How.CALLED


def _kind(names: Names, scope: Scope, node: ast.expr, seen: set[ast.expr] | None = None) -> Kind:
    followed = set() if seen is None else seen
    if node in followed:
        return ()
    followed.add(node)

    def of(inner: ast.expr, within: Scope = scope) -> Kind:
        return _kind(names, within, inner, followed)

    match node:
        case (
            ast.Subscript(value=whole, slice=ast.Constant(str(key)))
            | ast.Call(func=ast.Attribute(value=whole, attr="get"), args=[ast.Constant(str(key))])
        ):
            is_context = _CONTEXT.fullmatch(last_word(getattr(whole, "func", whole)))
            return _model(_IN_CONTEXT.get(key) if is_context else None)
        case ast.Subscript():
            return of(node.value)
        case ast.Call(func=ast.Attribute(attr="query"), args=[model]) if words_of(model):
            return names.in_airflow(scope, words_of(model))
        case ast.Call(func=ast.Attribute(attr=method)) if method in _RETURNED_BY:
            return _model(_RETURNED_BY[method])
        case ast.Call(func=ast.Attribute(whole, method)) if _OF_THE_SAME_KIND.fullmatch(method):
            return of(whole) or (names.in_airflow(scope, w) if (w := words_of(whole)) else ())
        case ast.Call() if words := words_of(node.func):
            is_maker = words[-1][0].isupper() or words[-1] in _SESSIONS
            return names.in_airflow(scope, words) if is_maker else ()
        case ast.Name():
            for home, (name, *_) in names.own(scope, (node.id,))[:1]:
                if values := home.part.values.get(name):
                    kinds = {of(each, home) for each in values if not _mentions(each, name)}
                    return kinds.pop() if len(kinds) == 1 else ()
                return _model(_IN_CONTEXT.get(name))  # an argument, by Airflow's name for it
    return ()


def _is_query(scope: Scope, node: ast.expr) -> bool:
    sources = scope.part.values.get(node.id, []) if isinstance(node, ast.Name) else [node]
    inside = (each for source in sources for each in ast.walk(source))
    return any(isinstance(each, ast.Attribute) and each.attr == "query" for each in inside)


def _mentions(node: ast.expr, name: str) -> bool:
    """As in `rows = rows.filter(...)`, which leaves the kind to the first assignment."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return isinstance(node, ast.Name) and node.id == name


def _model(name: str | None) -> Kind:
    return (f"airflow.models.{name}",) if name else ()

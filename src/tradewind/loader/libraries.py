"""The installed modules that a DAG file imports before it does anything else. Runs no code."""

import ast
import io
import sys
import tokenize
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

# Every base process has these, or they are too light to be worth a process.
_AT_HAND = sys.stdlib_module_names | {"airflow", "jinja2", "pendulum", "tradewind"}
_PROVIDERS, _OUR_PROVIDER = "airflow.providers.", "airflow.providers.standard"
_LAYOUT = {tokenize.ENCODING, tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT}
_OF_THE_HEAD = "import", "from", "try", "except", "pass"
_DEEPEST = 4  # among the user's own modules


def imported_first(source: bytes, folders: Sequence[Path], depth: int = 0) -> list[str]:
    """In order, each after its packages: `a.b` for a module, and `a.b:c` for `from a.b import c`.

    It stops at the first other statement, which may be there to prepare for what follows. It goes
    on into the first of the user's own modules, which are in `folders`, and stops there.
    """
    found: list[str] = []
    for name in _names_in(_head_of(source), folders):
        if own := _own_files(name, folders):
            with suppress(OSError):
                texts = filter(bytes.strip, map(Path.read_bytes, own))  # as `__init__.py` may be
                if depth < _DEEPEST:
                    found += imported_first(next(texts, b""), folders, depth + 1)
            break
        parts = name.partition(":")[0].split(".")
        is_provider = name.startswith(_PROVIDERS) and not name.startswith(_OUR_PROVIDER)
        if is_provider or parts[0] not in _AT_HAND:
            found += (".".join(parts[: end + 1]) for end in range(2 * is_provider, len(parts)))
            found.append(name)
    return list(dict.fromkeys(found))


def packages_of(names: Collection[str]) -> list[str]:
    """The outermost among them."""
    return [name for name in names if ":" not in name and name.rpartition(".")[0] not in names]


def _head_of(source: bytes) -> list[ast.stmt]:
    """Its first imports and strings. To parse all of a file would take far longer."""
    lines, begins_statement = 0, True
    try:
        for token in tokenize.tokenize(io.BytesIO(source).readline):
            if token.type == tokenize.NEWLINE:
                begins_statement = True
            elif token.type == tokenize.ENDMARKER:
                lines = token.start[0]
            elif begins_statement and token.type not in _LAYOUT:
                if token.start[1] == 0 and token.string not in ("except", "else", "finally"):
                    lines = token.start[0] - 1
                if token.type != tokenize.STRING and token.string not in _OF_THE_HEAD:
                    break
                begins_statement = False
        return ast.parse(b"".join(source.splitlines(keepends=True)[:lines])).body
    except (SyntaxError, ValueError, tokenize.TokenError, RecursionError, MemoryError):
        return []  # the import will say what is wrong, or it is an archive


def _names_in(statements: list[ast.stmt], folders: Sequence[Path]) -> Iterator[str]:
    for statement in statements:
        match statement:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, names, level=0):
                yield from (f"{module}:{each.name}" for each in names)
            case ast.Expr(ast.Constant()):
                pass
            case ast.Try() if _only_tries_libraries(
                statement, folders
            ):  # they may be meant to fail
                pass
            case _:
                return


def _only_tries_libraries(block: ast.Try, folders: Sequence[Path]) -> bool:
    inner = [node for node in ast.walk(block) if isinstance(node, ast.stmt) and node is not block]
    imports = [node for node in inner if not isinstance(node, ast.Pass)]
    names = [list(_names_in([node], folders)) for node in imports]
    return all(each and not any(_own_files(name, folders) for name in each) for each in names)


def _own_files(name: str, folders: Sequence[Path]) -> list[Path]:
    """Those that its import would run, in order."""
    parts = name.replace(":", ".").split(".")
    if parts[0] in _AT_HAND:
        return []
    for folder in folders:
        stems = [folder.joinpath(*parts[: end + 1]) for end in range(len(parts))]
        files = (path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py")))
        if found := [path for path in files if path.is_file()]:
            return found
    return []

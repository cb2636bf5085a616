"""What to tell the author of a file that imports from `airflow`."""

import ast
import re
from collections.abc import Iterator

from tradewind.compat.finder import PROVIDERS
from tradewind.compat.moved import provider_of
from tradewind.compat.table import table
from tradewind.model.errors import did_you_mean

_CANNOT_IMPORT = re.compile(r"cannot import name '(\w+)'")
_NO_ATTRIBUTE = re.compile(r"module '(airflow[\w.]*)' has no attribute '(\w+)'")
_PROVIDER_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")


def predates_airflow_3(source: bytes) -> bool:
    """Whether the file imports something that Airflow 3 no longer has."""
    return any(table().predates_3(path, name) for path, name in _imports(source))


def explain(error: BaseException, source: bytes) -> str | None:
    """A better message for an error that comes from a missing `airflow` module or name."""
    if isinstance(error, AttributeError) and (found := _NO_ATTRIBUTE.match(str(error))):
        return _missing_name(found[1], found[2])
    if not isinstance(error, ImportError) or (error.name or "").partition(".")[0] != "airflow":
        return None
    assert error.name
    if found := _CANNOT_IMPORT.match(str(error)):
        return _missing_name(error.name, found[1]) if error.name in table().paths else None
    wanted = [pair for pair in _imports(source) if f"{pair[0]}.".startswith(f"{error.name}.")]
    refusals = filter(None, (table().refusal(name) for _, name in wanted))
    return next(refusals, None) or _missing_module(wanted[0][0] if wanted else error.name)


def _missing_name(path: str, name: str) -> str:
    if refusal := table().refusal(name):
        return refusal
    paths = table().paths
    elsewhere = next((other for other, contents in paths.items() if name in contents.names), None)
    if not elsewhere and (provider := provider_of(path, name)):
        return _moved(f"{path}.{name}", provider)
    hint = f" Import it from {elsewhere}." if elsewhere else did_you_mean(name, paths[path].names)
    return f"Tradewind's {path} has no {name!r}.{hint}"


def _missing_module(path: str) -> str:
    if path.startswith(f"{PROVIDERS}.") and not path.startswith(f"{PROVIDERS}.standard"):
        words = path.split(".")[2:]
        name = words[: 2 if words[0] in _PROVIDER_FAMILIES else 1]
        package = "-".join(["apache-airflow-providers", *name])
        return f"{path} is not installed. Install the package {package}."
    if provider := provider_of(path):
        return _moved(path, provider)
    hint = _near(path) or " If its code moved to a provider, import it from there."
    return f"Tradewind has no {path}.{hint}"


def _moved(what: str, provider: str) -> str:
    package = f"apache-airflow-providers-{provider.replace('.', '-')}"
    return (
        f"{what} moved to a provider in Airflow 2, and Tradewind does not serve the old path. "
        f"Install {package}, and import from {PROVIDERS}.{provider}."
    )


def _near(path: str) -> str:
    parent, _, last = path.rpartition(".")
    siblings = (other.rpartition(".") for other in table().paths)
    return did_you_mean(last, [name for above, _, name in siblings if above == parent])


def _imports(source: bytes) -> Iterator[tuple[str, str]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module:
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)

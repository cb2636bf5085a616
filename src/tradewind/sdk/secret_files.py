"""The files of Connections and Variables that `dag.test()` takes: JSON, YAML or `.env`."""

import json
import os
from pathlib import Path
from typing import Any

from tradewind.config.sources import PREFIXES
from tradewind.sdk.exceptions import AirflowException

_File = str | os.PathLike[str] | None


def export(connections: _File, variables: _File) -> None:
    """Put them in the environment, under the prefix that hides every other source."""
    for conn_id, given in _read(connections).items():
        os.environ[f"{PREFIXES[0]}_CONN_{conn_id.upper()}"] = _connection(conn_id, given)
    for key, value in _read(variables).items():
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        if "\0" in text:
            raise AirflowException(f"Variable {key!r} in {variables} holds a NUL. Remove that.")
        os.environ[f"{PREFIXES[0]}_VAR_{key.upper()}"] = text


def _connection(conn_id: str, given: Any) -> str:
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    if isinstance(given, str):
        return given
    if not isinstance(given, dict):
        raise AirflowException(f"Connection {conn_id!r} must be one URI, or one set of fields.")
    fields = {"extra" if name == "extra_dejson" else name: value for name, value in given.items()}
    return json.dumps(fields, default=str)


def _read(file: _File) -> dict[str, Any]:
    if not file:
        return {}
    import yaml

    path = Path(file)
    parsers = {".json": json.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load, ".env": _env}
    if not (parse := parsers.get("." + path.name.rpartition(".")[2].lower())):
        raise AirflowException(f"{path} is of no known kind. End its name in {', '.join(parsers)}.")
    try:
        found = parse(path.read_text(encoding="utf-8-sig"))  # type: ignore[operator]
    except OSError as error:
        raise AirflowException(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise AirflowException(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, yaml.YAMLError) as error:
        # Without YAML's own message, which quotes the line and so perhaps a password.
        mark = getattr(error, "problem_mark", None)
        why = f"line {mark.line + 1} is not valid YAML" if mark else error
        raise AirflowException(f"Cannot read {path}: {why}.") from None
    if not isinstance(found, dict | None):
        raise AirflowException(f"{path} must map each name to its value.")
    return {str(name): value for name, value in (found or {}).items()}


def _env(text: str) -> dict[str, str]:
    found = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            name, equals, value = line.removeprefix("export ").partition("=")
            if not name or not equals:
                raise ValueError(f"line {number} is not NAME=VALUE")
            found[name.strip()] = value.strip()
    return found

"""Files of Connections and of Variables: JSON, YAML or `.env`. No error quotes a value."""

import io
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from tradewind.model.errors import TradewindError
from tradewind.sdk.connections import Connection
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.secret_sources import TRIAL_PREFIX
from tradewind.sdk.written_connections import connection_from

_File = str | os.PathLike[str] | None

_FORMATS = {"json": "json", "yaml": "yaml", "yml": "yaml", "env": "env"}
_LARGEST = {"json": 64 * 2**20, "yaml": 2**20, "env": 4 * 2**20}  # seconds of parsing each


class BadFile(AirflowException, TradewindError):
    pass


def export(connections: _File, variables: _File) -> None:
    """For `dag.test()`: put them in the environment, where they hide every other source."""
    for conn_id, connection in load_connections_dict(connections).items():
        os.environ[f"{TRIAL_PREFIX}_CONN_{conn_id.upper()}"] = connection.as_stored()
    for key, value in load_variables(variables).items():
        text = value if isinstance(value, str) else json.dumps(value)
        if "\0" in text:
            raise BadFile(f"Variable {key!r} in {variables} holds a NUL. Remove that.")
        os.environ[f"{TRIAL_PREFIX}_VAR_{key.upper()}"] = text


def format_of(path: Path) -> str | None:
    return _FORMATS.get(path.name.rpartition(".")[2].lower())


def load_variables(file_path: _File) -> dict[str, Any]:
    return _read(Path(file_path)) if file_path else {}


def load_connections_dict(file_path: _File) -> dict[str, Connection]:
    found = {}
    for conn_id, given in load_variables(file_path).items():
        try:
            found[conn_id] = connection_from(given, conn_id)
        except ValueError as error:
            raise BadFile(f"In {file_path}: {error}") from None
    return found


def _read(path: Path) -> dict[str, Any]:
    kind = format_of(path) or "json"
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST[kind] + 1)
        if len(content) > _LARGEST[kind]:
            raise BadFile(f"{path} is larger than {_LARGEST[kind] // 2**20} MB. Split it.")
        found = {"json": _json, "yaml": _yaml, "env": _env}[kind](content)
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise BadFile(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise BadFile(f"{path} is nested too deeply to be read.") from None
    except json.JSONDecodeError as error:
        hint = "" if format_of(path) else " If it is YAML or .env, end its name in that."
        raise BadFile(f"{path} is not valid JSON: {error}.{hint}") from None
    except ValueError as error:
        raise BadFile(f"{path} {error}") from None
    if not isinstance(found, dict):
        raise BadFile(f'{path} must map each name to its value, as in {{"name": "value"}}.')
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"gives {key!r} twice. Keep one of them.")
    return found


def _json(content: bytes) -> Any:
    return json.loads(content, object_pairs_hook=_without_repeats)


def _yaml(content: bytes) -> Any:
    import yaml

    from tradewind.sdk.faithful_yaml import load

    try:
        return load(content)
    except yaml.reader.ReaderError:
        raise UnicodeError from None
    except yaml.YAMLError as error:  # whose own message quotes the line
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            f"is not valid YAML{f' at line {mark.line + 1}' if mark else ''}. Write "
            "`name: value`, with plain spaces and no tabs."
        ) from None


def _env(content: bytes) -> dict[str, str]:
    from dotenv.parser import parse_stream

    pairs = []
    for entry in parse_stream(io.StringIO(content.decode("utf-8-sig"), newline=None)):
        text = entry.original.string
        if entry.error or (entry.key and entry.value is None):
            blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
            raise ValueError(f"has no NAME=VALUE at line {entry.original.line + blank_lines}.")
        if entry.key:
            # Airflow writes JSON without quotes around it, so ` #` there begins no comment.
            raw = text.partition("=")[2].strip()
            pairs.append((entry.key, raw if raw[:1] + raw[-1:] in ("{}", "[]") else entry.value))
    return _without_repeats(pairs)

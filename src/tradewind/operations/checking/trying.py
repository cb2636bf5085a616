"""Trying imports, names and Connections as a task would.

That imports providers, plugins and the secrets backend, so it is done by a child: this module, run
with `python -m`.
"""

import inspect
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from tradewind.compat import advice
from tradewind.compat.stand_ins import StandIn
from tradewind.config import settings
from tradewind.config.sources import scratch
from tradewind.loader import extensions, outside, process
from tradewind.model.errors import TradewindError
from tradewind.operations.checking.outline import How
from tradewind.sdk import providers, refusals, secret_sources
from tradewind.sdk.dag import DAG
from tradewind.sdk.exceptions import AirflowException, UnsupportedFeature
from tradewind.sdk.queryable import Queryable
from tradewind.store.metadata.errors import switched_off

_PATIENCE = 600
REFUSED = " is not supported by Tradewind."


class Questions(Struct):
    statements: set[str] = set()  # each imports one thing from `airflow`
    libraries: set[str] = set()  # as the modules that are imported
    uses: set[tuple[str, How]] = set()  # of dotted names
    connections: set[str] = set()
    hooks: set[tuple[str, str]] = set()  # dotted names, each with its first argument


class Answers(Struct):
    failures: dict[str, str] = {}  # by statement, what is wrong and what to do
    absent_libraries: dict[str, str] = {}  # by module, as much of its name as is missing
    refusals: list[tuple[str, How, str | None]] = []  # of the uses whose names exist
    outside_connections: set[str] = set()  # those that a backend or the environment has
    connecting: set[str] = set()  # the hooks that take a Connection's id first


def ask(questions: Questions) -> Answers:
    asked, answered = scratch() / "questions.json", scratch() / "answers.json"
    asked.write_bytes(msgspec.json.encode(questions))
    command = [sys.executable, "-P", "-m", __name__, str(asked), str(answered)]
    quiet = subprocess.DEVNULL
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, timeout=_PATIENCE)
    if not answered.exists():
        raise TradewindError(
            "The check cannot be finished: a provider, a plugin, a cluster policy or the secrets "
            "backend hangs or kills the process that imports it. Mend or remove that one."
        )
    return msgspec.json.decode(answered.read_bytes(), type=Answers)


def _answer(questions: Questions) -> Answers:
    answers = Answers()
    for statement in sorted(questions.statements):
        if failure := _failure_of(statement):
            answers.failures[statement] = failure
    answers.absent_libraries = {m: lack for m in questions.libraries if (lack := _absent_of(m))}
    for dotted, how in sorted(questions.uses):
        with suppress(Exception):  # it does not exist, of which its import tells
            answers.refusals.append((dotted, how, _refusal_of(dotted, how)))
    for hook, text in questions.hooks:
        with suppress(Exception):
            if _takes_a_connection(_resolve(hook)):
                answers.connecting.add(hook)
                questions.connections.add(text)
    for conn_id in questions.connections:
        with suppress(Exception):
            is_set = secret_sources.from_environment("CONN", conn_id)
            if is_set or secret_sources.from_backend("get_connection", conn_id):
                answers.outside_connections.add(conn_id)
    return answers


def _failure_of(statement: str) -> str | None:
    try:
        exec(statement, {})
    except Exception as error:
        explanation = advice.explain(error, statement.encode())
        return explanation or providers.advice_on_absence(error) or f"{statement}: {error}"
    return None


def _absent_of(module: str) -> str | None:
    """It looks inside namespaces such as `google`, which many libraries share, and runs no code."""
    for name in accumulate(module.split("."), "{}.{}".format):
        if name in sys.modules and getattr(sys.modules[name], "__path__", None) is None:
            return None
        if not (spec := find_spec(name)):
            return name
        if spec.origin:
            return None
    return None


def _resolve(dotted: str) -> Any:
    first, *rest = dotted.split(".")
    found: object = import_module(first)
    for word in rest:
        if isinstance(found, ModuleType) and not hasattr(found, word):
            found = import_module(f"{found.__name__}.{word}")
        elif isinstance(found, type) and issubclass(found, DAG) and not hasattr(found, word):
            found = getattr(found.__new__(found), word)  # an instance tells what to use instead
        else:
            found = getattr(found, word)
    return found


def _refusal_of(dotted: str, how: How) -> str | None:
    try:
        found = _resolve(dotted)
    except (UnsupportedFeature, AttributeError) as error:
        if isinstance(error, UnsupportedFeature) or REFUSED in str(error):
            return str(error)
        raise
    if how is How.QUERIED and settings.TASK_DATABASE_ACCESS.get() == "none":
        return str(switched_off())
    if how is How.CHANGED and isinstance(found, Queryable) and found._table:
        return str(refusals.of_change(found._table))
    if how is How.CALLED and _only_refuses(found):
        try:
            found(*_arguments_for(found))
        except AirflowException as error:
            return str(error)
    return None


def _arguments_for(refuser: Any) -> list[None]:
    parameters = [] if isinstance(refuser, StandIn) else _parameters(refuser)
    return [None for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


def _takes_a_connection(hook: Any) -> bool:
    first = _parameters(hook)[0]
    # The hooks of databases take `*args`, of which the first is the id.
    is_passed_on = first.kind is first.VAR_POSITIONAL and hasattr(hook, "get_records")
    return is_passed_on or first.name.endswith("conn_id")


def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _only_refuses(found: object) -> bool:
    function = getattr(found, "__func__", found)
    if not isinstance(function, FunctionType):
        return isinstance(found, StandIn)
    is_ours = function.__module__.startswith("tradewind.")
    return is_ours and function.__annotations__.get("return") is NoReturn


def main() -> None:
    asked, answered = map(Path, sys.argv[1:])
    process.prepare_process()
    outside.settle_in()
    extensions.load()
    answers = _answer(msgspec.json.decode(asked.read_bytes(), type=Questions))
    answered.write_bytes(msgspec.json.encode(answers))
    os._exit(0)  # without waiting for a provider's threads


if __name__ == "__main__":
    main()

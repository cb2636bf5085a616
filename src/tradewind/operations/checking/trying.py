"""Trying imports, names and Connections as a task would.

That imports providers, plugins and the secrets backend, so it is done by a child: this module, run
with `python -m`.
"""

import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import NoReturn

import msgspec
from msgspec import Struct

from tradewind.compat import advice
from tradewind.compat.stand_ins import StandIn
from tradewind.config.sources import scratch
from tradewind.loader import extensions, outside, process
from tradewind.model.errors import TradewindError
from tradewind.sdk import providers, secret_sources
from tradewind.sdk.exceptions import UnsupportedFeature

_PATIENCE = 600


class Questions(Struct):
    statements: set[str]  # each imports one thing from `airflow`
    libraries: set[str]
    uses: set[tuple[str, bool]]  # a dotted name, and whether it is called or only named
    connections: set[str]


class Answers(Struct):
    failures: dict[str, str] = {}  # by statement, what is wrong and what to do
    absent_libraries: set[str] = set()
    refusals: list[tuple[str, bool, str | None]] = []  # of the uses whose names exist
    outside_connections: set[str] = set()  # those that a backend or the environment has


def ask(questions: Questions) -> Answers:
    asked, answered = scratch() / "questions.json", scratch() / "answers.json"
    asked.write_bytes(msgspec.json.encode(questions))
    command, quiet = (
        [sys.executable, "-P", "-m", __name__, str(asked), str(answered)],
        subprocess.DEVNULL,
    )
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
    answers.absent_libraries = {name for name in questions.libraries if _is_absent(name)}
    for dotted, is_use in sorted(questions.uses):
        with suppress(Exception):  # it does not exist, of which its import tells
            answers.refusals.append((dotted, is_use, _refusal_of(dotted, is_use)))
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


def _is_absent(library: str) -> bool:
    return library not in sys.modules and not find_spec(library)


def _refusal_of(dotted: str, is_use: bool) -> str | None:
    first, *rest = dotted.split(".")
    found: object = import_module(first)
    try:
        for word in rest:
            if isinstance(found, ModuleType) and not hasattr(found, word):
                found = import_module(f"{found.__name__}.{word}")
            else:
                found = getattr(found, word)
        if is_use and _only_refuses(found):
            found()  # type: ignore[operator]
    except UnsupportedFeature as error:
        return str(error)
    return None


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

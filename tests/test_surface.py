"""What docs/stability.md promises, held against the list in `surface.txt`.

A line there is `ITEM` or `ITEM: PART PART ...`. A positional part is written with its place.
"""

import inspect
import json
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest
import typer

from tradewind.api.application import application
from tradewind.cli import root
from tradewind.config import settings
from tradewind.config.setting import Setting
from tradewind.store.audit import Action
from tradewind.telemetry import metrics

LIST = Path(__file__).with_name("surface.txt")
CHART = Path(__file__).parents[1] / "deploy/helm/tradewind/values.schema.json"
MODULES = "tradewind", "tradewind.operators", "tradewind.operators.s3", "tradewind.operators.spark"


def exports():
    found = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, MODULES)
        for name in module.__all__
    }
    classes = {each for each in found.values() if inspect.isclass(each)}
    for name, value in found.items():
        if not inspect.isclass(value):
            yield f"export {name}", parameters(value) if callable(value) else []
        elif issubclass(value, Enum):
            yield f"export {name}", list(value.__members__)
        else:
            yield f"export {name}", parameters_of_class(value, classes - {value})


def parameters(function, skipped=0):
    listed = list(inspect.signature(function).parameters.values())[skipped:]
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        stars.get(each.kind)
        or (each.name if each.kind is each.KEYWORD_ONLY else f"{n}={each.name}")
        for n, each in enumerate(listed, 1)
    ]


def parameters_of_class(cls, exported):
    """A base that is exported is named in place of its parameters, which have their own line."""
    bases = [each for each in cls.__mro__ if each in exported]
    own = [each for each in cls.__mro__ if not any(issubclass(base, each) for base in bases)]
    parts = []
    for init in filter(inspect.isfunction, (vars(each).get("__init__") for each in own)):
        its = parameters(init, skipped=1)
        parts += [part.rpartition("=")[2] for part in its] if parts else its
        if "**" not in its:
            break
    return [f"({base.__name__})" for base in bases] + parts


def commands(command, name="tradewind"):
    positional = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in positional]
    flags = [flag for each in options for flag in each.opts + each.secondary_opts]
    yield f"command {name}", [f"{n}={each.name}" for n, each in enumerate(positional, 1)] + flags
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


def chart_values(schema, path):
    if fields := schema.get("properties"):
        yield f"helm {path}", list(fields)
        for name, field in fields.items():
            yield from chart_values(field, f"{path}.{name}")
    if "items" in schema:
        yield from chart_values(schema["items"], f"{path}[]")
    if "$ref" in schema and (shape := schema["$ref"].rpartition("/")[2]) in ("pod", "secretKey"):
        yield f"helm {path}", [f"({shape})"]
    for name, shape in schema.get("definitions", {}).items():
        yield from chart_values(shape, f"({name})")


def live_items():
    yield from exports()
    yield from commands(typer.main.get_command(root.app))
    yield from chart_values(json.loads(CHART.read_text()), "values")
    yield from ((f"audit {action}", []) for action in get_args(Action))
    for each in vars(settings).values():
        if isinstance(each, Setting):
            yield f"setting {each}", [f"{section}.{key}" for section, key in each.formerly]
    for route in application(site=None).routes:
        if not route.path.startswith("/execution"):
            yield f"route {route.path_format}", route.methods
    for name, metric in metrics.DECLARED.items():
        yield f"metric {metrics.PREFIX}{name}", [label.name for label in metric.labels]


def facts(items):
    return {(item, part) for item, parts in items for part in ("", *parts)}


def as_lines(found):
    parts_of = {}
    for item, part in sorted(found):
        parts_of.setdefault(item, []).append(part)
    lines = (f"{item}: {' '.join(filter(None, parts))}" for item, parts in parts_of.items())
    return "\n".join(sorted(line.removesuffix(": ") for line in lines))


@pytest.fixture(scope="module")
def live():
    return facts(live_items())


@pytest.fixture(scope="module")
def listed():
    lines = (line.partition(": ") for line in LIST.read_text().splitlines())
    return facts((item, parts.split()) for item, _, parts in lines)


def test_nothing_that_was_promised_is_gone(live, listed):
    if gone := as_lines(listed - live):
        pytest.fail(f"These are promised (docs/stability.md), and must keep working:\n{gone}")


def test_nothing_becomes_public_by_accident(live, listed):
    if new := as_lines(live - listed):
        pytest.fail(f"If these are to be kept for good, add them to tests/{LIST.name}:\n{new}")


def test_the_list_is_sorted_with_one_line_for_each_item(listed):
    assert LIST.read_text().splitlines() == as_lines(listed).splitlines()

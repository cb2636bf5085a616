"""The helpers of Airflow's own virtualenv operator that providers and DAG files call."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lazy_object_proxy import Proxy  # type: ignore[import-untyped]

from tradewind.operators.interpreters.operators import SERIALIZERS
from tradewind.operators.interpreters.virtualenvs import Recipe

_SERIALIZERS = {name: Proxy(partial(import_module, name)) for name in SERIALIZERS}

# Its arguments are four files: the call, the result, the string_args and the error.
_SCRIPT = """\
from __future__ import annotations
import sys
import {pickling_library}

virtualenv_string_args = []
if {has_string_args} and len(sys.argv) > 3:
    with open(sys.argv[3]) as _file:
        virtualenv_string_args = [_line.strip() for _line in _file]

{python_callable_source}

_call = dict(args=(), kwargs=dict())
if {has_arguments}:
    with open(sys.argv[1], "rb") as _file:
        _call = {pickling_library}.load(_file)
try:
    _result = {python_callable}(*_call["args"], **_call["kwargs"])
except Exception as _error:
    if len(sys.argv) > 4:
        with open(sys.argv[4], "w") as _file:
            _file.write(str(_error))
    raise
with open(sys.argv[2], "wb") as _file:
    if _result is not None:
        {pickling_library}.dump(_result, _file)
"""


def is_venv_installed() -> bool:
    return find_spec("venv") is not None


def prepare_virtualenv(
    venv_directory: str,
    python_bin: str | None,
    system_site_packages: bool,
    requirements: Sequence[str] | None = None,
    requirements_file_path: str | None = None,
    pip_install_options: Sequence[str] | None = None,
    index_urls: Sequence[str] | None = None,
) -> str:
    """Build an environment in `venv_directory`, and give the path of its interpreter."""
    if requirements is not None and requirements_file_path is not None:
        raise ValueError("Give prepare_virtualenv requirements or their file, not both.")
    from_file = ["-r", str(requirements_file_path)] if requirements_file_path else []
    recipe = Recipe(
        python=python_bin or sys.executable,
        system_site_packages=system_site_packages,
        requirements=requirements or (),
        install_options=[*(pip_install_options or ()), *from_file],
        index_urls=index_urls,
    )
    return recipe.build(Path(venv_directory))


def write_python_script(
    jinja_context: Mapping[str, Any], filename: str, render_template_as_native_obj: bool = False
) -> None:
    """Write a program that calls a function, as `@task.docker` runs in its container.

    The program is the same text however the DAG renders its templates.
    """
    script = _SCRIPT.format(
        **jinja_context,
        has_arguments=bool(jinja_context.get("op_args") or jinja_context.get("op_kwargs")),
        has_string_args=bool(jinja_context.get("string_args_global", True)),
    )
    Path(filename).write_text(script, encoding="utf-8")

"""The text of a function, for an interpreter that cannot import the file which defines it."""

import ast
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any


def check_sendable(function: Callable[..., Any], task_id: object) -> None:
    if not isinstance(function, FunctionType) or function.__code__.co_name == "<lambda>":
        raise TypeError(
            f"Task {task_id!r} sends the text of its function to another interpreter, and "
            f"{function!r} has none of its own. Use a plain function, written with def."
        )


def source_in_place(function: Callable[..., Any]) -> str:
    """The definition without its decorators, on the lines and columns that it has in its file."""
    code = inspect.unwrap(function).__code__
    try:
        lines, _ = inspect.findsource(code)
    except OSError:
        lines = []
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == code.co_name:
            first = min(part.lineno for part in (node, *node.decorator_list))
            if first == code.co_firstlineno:
                # Dedenting would alter multi-line strings, so an indented function gets a block.
                above = "if True:" if node.col_offset else ""
                text = "".join(lines[node.lineno - 1 : node.end_lineno])
                return above + "\n" * (node.lineno - 1) + text
    raise OSError(
        f"The text of {code.co_name} is not in {code.co_filename}, so it cannot be sent to "
        "another interpreter. Define the function in a .py file."
    )


def outer_names(function: Callable[..., Any]) -> set[str]:
    """The names that the function can see here, and will not see in another interpreter."""
    function = inspect.unwrap(function)
    return {*function.__globals__, *function.__code__.co_freevars}

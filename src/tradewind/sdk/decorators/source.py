"""The text of a function, for an interpreter that cannot import the file which defines it."""

import ast
import inspect
import linecache
from collections.abc import Callable
from typing import Any


def source_in_place(function: Callable[..., Any]) -> str:
    """The definition without its decorators, on the lines and columns that it has in its file."""
    function = inspect.unwrap(function)
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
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


def remove_task_decorator(python_source: str, task_decorator_name: str) -> str:
    """The text of one function, less that decorator and those which only mark a task."""
    unwanted = {task_decorator_name.lstrip("@"), "setup", "teardown", "task.run_if", "task.skip_if"}
    lines = python_source.splitlines(keepends=True)
    for decorator in reversed(getattr(ast.parse(python_source).body[0], "decorator_list", ())):
        if ast.unparse(decorator).partition("(")[0] in unwanted:
            del lines[decorator.lineno - 1 : decorator.end_lineno]
    return "".join(lines)

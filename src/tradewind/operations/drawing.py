"""A DAG's graph in Graphviz's DOT language, and as an image."""

import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tradewind.model.errors import TradewindError
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.model.text import storable

_TEXT_FORMATS = "dot", "gv"
_TIME_TO_DRAW = 120
_PLAIN_ID = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_KEYWORDS = frozenset({"digraph", "edge", "graph", "node", "strict", "subgraph"})


def dot(spec: DagSpec) -> str:
    name, tasks = _quoted(spec.dag_id), sorted(spec.tasks, key=lambda task: task.task_id)
    edges = sorted((upstream, task.task_id) for task in tasks for upstream in task.upstream)
    body = [
        f"graph [label={name} labelloc=t rankdir=LR]",
        'node [fillcolor=white shape=rectangle style="filled,rounded"]',
        *_contents(tasks, depth=0),
        *(f"{_quoted(upstream)} -> {_quoted(task_id)}" for upstream, task_id in edges),
    ]
    return "\n".join([f"digraph {name} {{", *(f"\t{line}" for line in body), "}\n"])


def save(spec: DagSpec, path: Path) -> None:
    """In the format that the file's extension names."""
    if not (format := path.suffix[1:].lower()):
        raise TradewindError(f"{path} has no extension. End it in .dot, .svg, .png or .pdf.")
    path.write_bytes(dot(spec).encode() if format in _TEXT_FORMATS else image(spec, format))


def image(spec: DagSpec, format: str) -> bytes:
    if not (program := shutil.which("dot")):
        raise TradewindError(
            "An image is drawn by Graphviz's `dot` program, which is not on the PATH. Install the "
            "graphviz package of your system, or save the graph as a .dot file."
        )
    try:
        drawn = subprocess.run(
            [program, f"-T{format}"],
            input=dot(spec).encode(),
            capture_output=True,
            timeout=_TIME_TO_DRAW,
        )
    except subprocess.TimeoutExpired:
        raise TradewindError(
            f"Graphviz did not lay out {len(spec.tasks):,} tasks within {_TIME_TO_DRAW} s. Save "
            "the graph as a .dot file, and draw that with `sfdp`."
        ) from None
    if drawn.returncode:
        reason = storable(drawn.stderr.decode(errors="replace").strip(), 600)
        raise TradewindError(f"Graphviz cannot draw a .{format} file. {reason}")
    return drawn.stdout


def _contents(tasks: list[TaskSpec], depth: int) -> Iterator[str]:
    """The tasks and groups inside a group that is `depth` levels down."""
    groups = defaultdict(list)
    for task in tasks:
        if len(task.groups) > depth:
            groups[task.groups[-1 - depth]].append(task)
        else:
            label = _label(task.task_id, task.groups) + (" [ ]" if task.map_length else "")
            yield f"{_quoted(task.task_id)} [label={_quoted(label)}]"
    for group, members in groups.items():
        around = members[0].groups[-depth:] if depth else ()
        yield f"subgraph {_quoted(f'cluster_{group}')} {{"
        yield f'\tgraph [fillcolor="#6495ed30" label={_quoted(_label(group, around))} style=filled]'
        yield from (f"\t{line}" for line in _contents(members, depth + 1))
        yield "}"


def _label(name: str, groups: tuple[str, ...]) -> str:
    return name.removeprefix(f"{groups[0]}.") if groups else name


def _quoted(text: str) -> str:
    if _PLAIN_ID.fullmatch(text) and text.lower() not in _KEYWORDS:
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'

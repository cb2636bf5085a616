"""A DAG's source, and what each version changed."""

from difflib import unified_diff

from fastapi import Response

from tradewind.api.fields import Whole
from tradewind.api.routing import Routes
from tradewind.model.access import Right
from tradewind.operations.browsing import dags
from tradewind.web import prose
from tradewind.web.links import DAG
from tradewind.web.pages import Reading
from tradewind.web.views.dags import render

_MOST_LINES = 10_000
_MOST_VERSIONS = 30

routes = Routes("", "Pages")


@routes.get(DAG + "/code", Right.READ)
def show_code(
    reader: Reading, dag_id: str, version: Whole | None = None, changes: bool = False
) -> Response:
    view, entry = reader.view, reader.view.dag(dag_id)
    shown = dags.version(view, dag_id, version)
    source = dags.source(view, shown)
    earlier = [v for v in entry.versions if v.number < shown.number]
    if changes and earlier:
        before = dags.source(view, earlier[-1]).split("\n")[:_MOST_LINES]
        lines = list(unified_diff(before, source.split("\n")[:_MOST_LINES], lineterm=""))[2:]
    else:
        lines = list(prose.python_lines(source))
    return render(
        reader,
        dag_id,
        "code",
        shown=shown,
        versions=entry.versions[::-1][:_MOST_VERSIONS],
        has_earlier=bool(earlier),
        is_diff=changes and bool(earlier),
        lines=lines[:_MOST_LINES],
        left_out=max(len(lines) - _MOST_LINES, 0),
        file=dags.within_folder(entry.spec.fileloc, entry.spec.provenance),
    )

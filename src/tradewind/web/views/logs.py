"""The pieces of a task's log that its page asks for."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Annotated, NamedTuple
from urllib.parse import quote

import fastapi
from fastapi import Response
from fastapi.responses import StreamingResponse

from tradewind.api.fields import Count, Number
from tradewind.api.routing import Routes
from tradewind.api.v2.common import At
from tradewind.logs.format import LINE
from tradewind.model.access import Right
from tradewind.operations.browsing import log_windows
from tradewind.operations.browsing.log_windows import Line
from tradewind.operations.browsing.logs import Excerpt
from tradewind.web.clock import Clock
from tradewind.web.pages import Reading, of_a_task

_TERMINAL_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_OPENS = re.compile(r"(?:::group::|##\[group\])(.*)")
_CLOSES = re.compile(r"::endgroup::|##\[endgroup\]")
_FEWEST_FRAMES_TO_FOLD = 12  # lines of a stack

routes = Routes("", "Pages")


class Shown(NamedTuple):
    at: int
    time: str
    level: str
    text: str


class Block(NamedTuple):
    title: str | None  # None for lines that do not fold
    lines: list[Shown]
    is_open: bool = False


@of_a_task(routes.get, "/log/{try_number}", Right.READ)
def show_window(
    reader: Reading,
    place: At,
    try_number: Count,
    after: Number | None = None,
    before: Number | None = None,
    around: Number | None = None,
) -> Response:
    """With no position, its end."""
    log = Excerpt(reader.view, place, try_number, 0)
    if after is not None:
        window = log_windows.after(log, after)
    elif around is not None:
        window = log_windows.around(log, around)
    else:
        window = log_windows.before(log, log.end if before is None else before)
    blocks = _folded(_shown(line, reader.clock) for line in window.lines)
    return reader.render("task/log_window", log=log, window=window, blocks=blocks)


@of_a_task(routes.get, "/log/{try_number}/search", Right.READ)
def search_log(
    reader: Reading,
    place: At,
    try_number: Count,
    q: Annotated[str, fastapi.Query(min_length=1, max_length=200)],
) -> Response:
    found = log_windows.search(Excerpt(reader.view, place, try_number, 0), q)
    matches = [_shown(line, reader.clock) for line in found]
    return reader.render(
        "task/log_matches", matches=matches, is_cut=len(found) == log_windows.MOST_MATCHES
    )


@of_a_task(routes.get, "/log/{try_number}/download", Right.READ)
def download_log(reader: Reading, place: At, try_number: Count) -> Response:
    name = quote(f"{place.dag_id}.{place.task_id}.{place.run_id}.{try_number}.log", safe="")
    saved = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return StreamingResponse(
        Excerpt(reader.view, place, try_number, 0).texts(), 200, saved, "text/plain"
    )


def _shown(line: Line, clock: Clock) -> Shown:
    # A progress bar writes its line again after each carriage return.
    text = _TERMINAL_CODES.sub("", line.text).rstrip("\r").rpartition("\r")[2]
    if head := LINE.match(text):
        with suppress(ValueError):  # a task may print anything
            time = f"{clock.local(datetime.fromisoformat(head['at'])):%H:%M:%S}"
            return Shown(line.at, time, head["level"].lower(), text[head.end() :])
    return Shown(line.at, "", "", text)


def _folded(lines: Iterable[Shown]) -> list[Block]:
    """Between Airflow's group markers, and the long stacks that a JVM prints.

    A task that fails within a group never closes it, and its error must not be folded away.
    """
    blocks = [Block(None, [])]
    for line in lines:
        if opening := _OPENS.match(line.text):
            blocks.append(Block(opening[1].strip() or "Group", [], is_open=True))
        elif _CLOSES.match(line.text):
            has_error = any(each.level in ("error", "critical") for each in blocks[-1].lines)
            blocks[-1] = blocks[-1]._replace(is_open=has_error)
            blocks.append(Block(None, []))
        else:
            blocks[-1].lines.append(line)
    return [
        part
        for block in blocks
        if block.lines or block.title
        for part in _with_stacks_folded(block)
    ]


def _with_stacks_folded(block: Block) -> Iterable[Block]:
    if block.title:
        yield block
        return
    for is_frame, its in groupby(
        block.lines, key=lambda line: line.text.lstrip(" ").startswith("\tat ")
    ):
        lines = list(its)
        yield Block("Stack" if is_frame and len(lines) >= _FEWEST_FRAMES_TO_FOLD else None, lines)

"""The parts of the pages that are worked out, and not just shown."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tradewind.model.errors import TradewindError
from tradewind.operations.browsing import log_windows
from tradewind.web import params
from tradewind.web.charts import layout
from tradewind.web.clock import Clock, length
from tradewind.web.views import logs

pairs = st.tuples(st.integers(0, 24), st.integers(0, 24))


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(pairs, max_size=60), st.booleans())
def test_no_two_nodes_overlap_and_edges_point_right_unless_folding_has_made_a_cycle(edges, cyclic):
    edges = edges if cyclic else [tuple(sorted(edge)) for edge in edges]
    corners = layout.lay_out(range(25), edges).corners
    for n, (x, y) in enumerate(corners):
        assert all(x != x2 or abs(y - y2) >= layout.HEIGHT for x2, y2 in corners[:n])
    assert cyclic or all(corners[a][0] < corners[b][0] for a, b in edges if a != b)


@pytest.mark.parametrize(
    "line", [b"short \xff\n", b"x" * 100_000 + b"\n", b"no line break"], ids=len
)
def test_windows_cover_a_log_exactly_in_both_directions(line):
    content = line * (400_000 // len(line))
    log = SimpleNamespace(end=len(content), read=lambda start, end: content[start:end])
    forth, back = [0], [len(content)]
    while forth[-1] < len(content):
        forth.append((window := log_windows.after(log, forth[-1])).end)
        assert window.start == forth[-2] < window.end <= window.start + log_windows.WINDOW
    while back[-1]:
        back.append((window := log_windows.before(log, back[-1])).start)
        assert window.end == back[-2] > window.start
    near = log_windows.around(log, 200_001)
    assert near.start <= 200_001 < near.end


@pytest.mark.parametrize(
    ("param", "typed", "value"),
    [
        ({"value": 1, "schema": {}}, "7", 7),
        ({"value": 1.5, "schema": {}}, "1e3", 1000.0),
        ({"value": "1", "schema": {}}, "007", "007"),
        ({"value": "a", "schema": {}}, "", ""),
        ({"value": None, "schema": {}}, "", None),
        ({"value": True, "schema": {}}, False, False),
        ({"value": {"a": 1}, "schema": {}}, '{"b": 2}', {"b": 2}),
        ({"value": [1], "schema": {"type": "array"}}, "[2]", [2]),
        ({"value": 1, "schema": {"enum": [1, "1"]}}, '"1"', "1"),
        ({"value": [], "schema": {"type": "array", "items": {"enum": [1, 2]}}}, ["2"], [2]),
        ({"value": 1, "schema": {"type": ["null", "integer"]}}, "", None),
        ({"schema": {"type": "string", "format": "date-time"}}, "now", "2024-01-01T00:00:00+00:00"),
    ],
)
def test_what_is_typed_for_a_param_gets_its_type(param, typed, value):
    found = params.values_of(
        json.dumps({"p": param}), {"p": typed}, lambda _: datetime(2024, 1, 1, tzinfo=UTC)
    )
    assert json.dumps(found) == json.dumps({"p": value})


@pytest.mark.parametrize(
    ("default", "schema", "value", "kind"),
    [
        ("a", {}, "b", "string"),
        ("a", {}, 5, "json"),
        ("a", {}, None, "json"),
        ("a", {}, "two\nlines", "json"),
        (1, {}, 1.5, "json"),
        (1.0, {}, float("inf"), "json"),
        (True, {"type": ["null", "boolean"]}, None, "choice"),
        (1, {"enum": [True, 1], "values_display": ["x"]}, 1, "choice"),
        ([], {"type": ["null", "array"]}, [], "lines"),
        (["a"], {"type": "array"}, [" a", ""], "json"),
        ([], {"type": "array", "examples": ["a", "b"]}, ["z", "b", "a"], "choices"),
        (None, {"format": "date-time"}, "2024-01-01T00:00:00+02:00", "moment"),
        (None, {"format": "date"}, "20240101", "json"),
    ],
)
def test_a_param_that_is_left_alone_keeps_its_value(default, schema, value, kind):
    stored = json.dumps({"p": {"value": default, "schema": schema}})
    (field,) = params.fields_of(stored, {"p": value})
    found = params.values_of(stored, {"p": field.shown}, None, ["p"] * (kind == "json"))
    assert (field.kind, json.dumps(found["p"])) == (kind, json.dumps(value))


def test_a_log_never_folds_an_error_away():
    lines = [
        *("::group::well", "fine", "::endgroup::"),
        *("::group::ill", "[2024-01-01T00:00:00.000Z] ERROR task: no", "::endgroup::"),
        *("::group::cut short", "Traceback"),
    ]
    blocks = logs._folded(logs._shown(log_windows.Line(0, line), Clock("")) for line in lines)
    assert [each.title for each in blocks if each.is_open] == ["ill", "cut short"]


def test_a_slip_in_a_param_is_named():
    with pytest.raises(TradewindError, match="Limits must be JSON"):
        params.values_of('{"p": {"value": {}, "schema": {"title": "Limits"}}}', {"p": "{'a'"}, str)


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0.02, "20 ms"), (9.5, "9.5 s"), (59.7, "1 min"), (3601, "1 h"), (90_000, "1 d 1 h")],
)
def test_a_length_of_time(seconds, said):
    assert length(seconds) == said

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pendulum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tradewind import DAG, task
from tradewind.sdk.values import Unserializable, decode, encode, split
from tradewind.sdk.xcom_arg import as_items

any_text = st.text(st.characters() | st.sampled_from("\0\ud83d\ude00"))
hashable = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | any_text
    | st.binary()
    | st.dates()
    | st.times()
    | st.datetimes()
    | st.timedeltas()
    | st.decimals(allow_nan=False)
    | st.uuids()
)
storable = st.recursive(
    hashable | st.sets(hashable) | st.frozensets(st.tuples(hashable)),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(any_text | st.sampled_from(["$type", "value"]), inner)
    ),
    max_leaves=10,
)


@dataclass
class Batch:
    name: str
    days: tuple


@given(storable)
def test_a_value_comes_back_as_it_went_in(value):
    back = decode(encode(value))
    assert (back, type(back)) == (value, type(value))


def test_nan_comes_back():
    assert math.isnan(decode(encode([math.nan]))[0])


def test_times_keep_their_zone_and_their_class():
    second_half_past_two = datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris"))
    moment = pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")
    plain, fancy, span = decode(encode([second_half_past_two, moment, pendulum.duration(days=9)]))
    assert (plain.isoformat(), plain.tzinfo.key) == ("2024-10-27T02:30:00+01:00", "Europe/Paris")
    assert (fancy, fancy.timezone_name, span) == (moment, "Asia/Tokyo", timedelta(days=9))


def test_a_dataclass_comes_back():
    assert decode(encode(Batch("a", (1, 2)))) == Batch("a", (1, 2))


def test_stored_bytes_cannot_name_a_function_to_call():
    with pytest.raises(Unserializable, match="not a class of data"):
        decode(b'{"$type":"object","value":["os:getcwd",0,{}]}')


def test_a_type_from_a_later_release_is_refused_with_the_cure():
    with pytest.raises(Unserializable, match=r"'complex', so a later release wrote it\. Upgrade"):
        decode(b'[{"$type":"complex","value":[0,1]}]')


def test_what_cannot_be_stored_is_refused_with_the_reason():
    endless = []
    endless.append(endless)
    with pytest.raises(Unserializable, match="contains itself"):
        encode(endless)
    with pytest.raises(Unserializable, match="type object cannot be stored"):
        encode({"a": object()})


def test_an_xcom_past_the_limit_fails_its_task_for_good(bench, monkeypatch):
    monkeypatch.setenv("TRADEWIND__CORE__MAX_XCOM_BYTES", "10")
    with DAG("d") as dag:
        task(lambda: "x" * 20, task_id="t")()
    report = bench.run(dag, "t")
    assert report.outcome == "failed_for_good"
    assert "[core] max_xcom_bytes" in report.error


@pytest.mark.parametrize(
    ("rules", "arguments", "expected"),
    [
        (2, {"task_ids": ["b", "quiet", "a"]}, [2, 1]),
        (3, {"task_ids": ["b", "quiet", "a"]}, [2, None, 1]),
        (2, {"key": "note"}, "kept"),
        (3, {"key": "note"}, None),
        (3, {"task_ids": "quiet", "default": 0}, 0),
        (3, {"task_ids": "mapped"}, ["x", "y"]),
        (3, {"task_ids": "mapped", "map_indexes": 1}, "y"),
        (3, {"task_ids": "mapped", "map_indexes": [1, 0]}, ["y", "x"]),
        (2, {"task_ids": "mapped", "map_indexes": [0, 7]}, ["x"]),
        (3, {"task_ids": "mapped", "map_indexes": [0, 7]}, ["x", None]),
    ],
)
def test_a_pull_follows_the_rule_set(bench, rules, arguments, expected):
    bench.push("a", 1), bench.push("b", 2), bench.push("a", "kept", key="note")
    bench.push("mapped", "x", map_index=0), bench.push("mapped", "y", map_index=1)
    with DAG("d", airflow_rules=rules) as dag:
        task(lambda ti: ti.xcom_pull(**arguments), task_id="t")()
    assert bench.value(dag, "t") == expected


def test_a_function_annotated_as_a_dict_has_an_xcom_for_each_key(bench):
    def totals() -> "dict[str, Unimported]":  # noqa: F821
        return {"net": 1}

    with DAG("d") as dag:
        task(totals)()
    assert bench.conclude(dag, "totals").result.xcoms.keys() == {"net", "return_value"}


@given(
    st.lists(storable)
    | st.lists(storable).map(tuple)
    | st.dictionaries(st.sampled_from(["$type", "value", "a", 1]), storable | st.just("tuple")),
    st.booleans(),
)
def test_items_read_one_by_one_are_those_of_the_whole(value, inner_tuples):
    data = encode(value, inner_tuples=inner_tuples)
    assert [decode(item) for item in split(data)] == list(as_items(decode(data)))

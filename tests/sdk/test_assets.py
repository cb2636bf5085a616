import pytest

from tradewind import DAG, Asset, AssetAlias, Metadata, task
from tradewind.loader import describe
from tradewind.operators import EmptyOperator
from tradewind.sdk.assets import Dataset

a, b, c = Asset("a"), Asset("b"), Asset("c")


@pytest.mark.parametrize(
    ("written", "uri"),
    [
        ("S3://bucket/key/", "s3://bucket/key"),
        ("s3://bucket", "s3://bucket/"),
        ("db://host/table?b=2&a=1#part", "db://host/table?a=1&b=2"),
        ("db://user:secret@host/table", "db://host/table"),
        ("x-own://Kept/as/is/", "x-own://Kept/as/is/"),
        ("just a name/", "just a name/"),
    ],
)
def test_spellings_of_a_uri_are_one_asset(written, uri):
    assert (Asset(written).uri, Dataset(written, {"k": 1})) == (uri, Asset(uri))
    assert "secret" not in repr(Asset(written))


@pytest.mark.parametrize(
    ("schedule", "text"),
    [([a, b], "a & b"), ({b, a}, "a & b"), (a | b | c, "a | b | c"), (a & (b | c), "a & (b | c)")],
)
def test_a_schedule_on_assets_becomes_a_condition(bench, schedule, text):
    assert str(describe(DAG("d", schedule=schedule)).awaits) == text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Asset(" "), "must be some text"),
        (lambda: Asset("x" * 2000), "may take 1500 bytes"),
        (lambda: DAG("d", schedule=["s3://a"]), "Write it as Asset"),
        (lambda: describe(DAG("d", schedule=Asset("a", extra={"k": {1}}))), "JSON's types"),
    ],
)
def test_a_mistake_is_refused_with_its_cure(bench, mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_only_declared_outlets_get_events_and_an_alias_only_those_added_to_it(bench, caplog):
    with DAG("d") as dag:

        @task(outlets=[a, AssetAlias("used"), AssetAlias("idle")])
        def t(outlet_events):
            outlet_events[b].extra = {"lost": True}
            yield Metadata(a, {"n": 1})
            yield Metadata(c, {"n": 2}, alias="used")

        t()
    found = [(e.asset.name, e.extra, e.alias) for e in bench.run(dag, "t").emissions]
    assert found == [("a", '{"n": 1}', None), ("c", '{"n": 2}', "used")]
    assert "is not among the task's outlets" in caplog.text


def test_an_empty_task_with_an_outlet_is_run_and_other_lineage_is_warned_of(bench):
    with DAG("d") as dag:
        EmptyOperator(task_id="t", outlets=[a], inlets=[{"table": "x"}])
    spec = describe(dag)
    assert not spec.tasks[0].is_empty
    assert "hold something other than assets" in spec.warnings[0]

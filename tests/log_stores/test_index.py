"""Logs in a real OpenSearch."""

import uuid

import pytest
from support import shipped_logs
from support.shipping import TRY, Shipping, stored, write, writer

from tradewind.archive import choice, index_reading


class Index:
    def __init__(self, client):
        self._client, self.name = client, f"logs-{uuid.uuid4().hex[:8]}"
        self.settings = {
            "host": str(client.base_url),
            "target_index": self.name,
            "index_patterns": f"{self.name}*",
        }

    def call(self, method, path="", body=None):
        return self._client.request(method, f"/{self.name}{path}", json=body).raise_for_status()

    def read(self, subject=TRY):
        self.call("POST", "/_refresh")
        return stored(subject)


@pytest.fixture
def index(opensearch, configure):
    configure("opensearch", write_to_os=True, **(made := Index(opensearch)).settings)
    return made


def test_a_log_comes_back_as_it_was_written_under_the_old_id(sqlite_home, opensearch):
    index, template = Index(opensearch), "{dag_id}-{task_id}-{execution_date}-{try_number}"
    sqlite_home.configure("logging", remote_logging=True)
    sqlite_home.configure(
        "elasticsearch", write_to_es=True, log_id_template=template, **index.settings
    )
    run = shipped_logs.round_trip(sqlite_home)

    query = {"query": {"match_phrase": {"message": "executor 7"}}}
    (hit,) = index.call("POST", "/_search", query).json()["hits"]["hits"]
    date = run.record.logical_date
    assert hit["_source"]["log_id"] == f"d-t-{date.isoformat() if date else run.run_id}-1"
    assert hit["_source"]["filename"] == "pipeline.py"


def test_a_log_outlives_its_worker_and_its_folder(sqlite_home, opensearch):
    sqlite_home.configure("logging", remote_logging=True)
    sqlite_home.configure("opensearch", write_to_os=True, **Index(opensearch).settings)
    shipped_logs.death_of_the_worker(sqlite_home)


def test_a_log_of_more_than_ten_thousand_lines_is_read_whole_and_as_it_grows(index):
    assert stored() is None  # before there is an index
    shipping, output = Shipping(), writer(attempt=2)
    for data in (b"".join(b"line %d\n" % n for n in range(25_000)), b"half", b" a line\nmore\n"):
        output.write(data)
        shipping.turn()
        assert index.read() == TRY.path.read_bytes()

    write(b"late, from an earlier attempt\n", attempt=1)
    shipping.turn()
    assert index.read().startswith(b"late, from an earlier attempt\nline 0\n")
    assert choice.source().size_of(TRY) == TRY.path.stat().st_size


def test_a_log_has_no_line_of_another_whose_id_contains_or_equals_its_own(index):
    tries = [TRY._replace(dag_id=d, task_id=t) for d, t in [("a", "b-c"), ("a-b", "c"), ("b", "c")]]
    for attempt, each in enumerate(tries):
        write(f"of {each.dag_id}\n".encode(), attempt, each)
    Shipping().turn()
    assert [index.read(each) for each in tries] == [b"of a\n", b"of a-b\n", b"of b\n"]


def test_mapped_instances_that_share_the_old_id_are_measured_apart(index, configure):
    configure("opensearch", log_id_template="{dag_id}-{task_id}-{try_number}")
    tries = [TRY._replace(map_index=n) for n in range(3)]
    for each in tries:
        write(b"item %d\n" % each.map_index, each.map_index, each)
    Shipping().turn()
    assert [index.read(each) for each in tries] == [b"item 0\n", b"item 1\n", b"item 2\n"]
    assert [choice.source().size_of(each) for each in tries] == [7, 7, 7]


def test_a_log_is_still_found_after_the_template_has_changed(index, configure):
    write(b"one\n")
    Shipping().turn()
    configure("opensearch", log_id_template="{run_id}/{task_id}")
    assert index.read() == b"one\n"


def test_a_line_that_is_sent_before_and_after_a_rollover_is_read_once(index):
    index.call("PUT", "-000001", {"aliases": {index.name: {"is_write_index": True}}})
    shipping, output = Shipping(), writer()
    for data in (b"one\nhalf", b" a", b" line\ntwo\n"):
        output.write(data)
        shipping.turn()
        assert index.read() == TRY.path.read_bytes()
        index.call("POST", "/_rollover")


def test_an_unrelated_index_with_the_same_field_names_does_no_harm(index, opensearch):
    other = {"offset": "text", "bytes": "text", "attempt": "text"}
    opensearch.post(f"/{index.name}-other/_doc?refresh=true", json=other).raise_for_status()
    write(b"one\n")
    Shipping().turn()
    assert index.read() == b"one\n"


def test_what_airflow_wrote_is_read(index):
    for offset, message in enumerate(["Starting attempt 1", "end_of_log\n"]):
        document = {"log_id": f"d-t-{TRY.run_id}--1-1", "offset": offset, "message": message}
        index.call("POST", "/_doc", document)
    assert index.read() == b"Starting attempt 1\n"


def test_an_index_that_takes_no_writes_is_waited_for(index):
    index.call("PUT", body={"settings": {"index.blocks.write": True}})
    write(b"one\ntwo\n")
    assert "cluster_block_exception" in (shipping := Shipping()).turn()["trouble"]
    index.call("PUT", "/_settings", {"index.blocks.write": False})
    assert shipping.turn()["trouble"] is None
    assert index.read() == b"one\ntwo\n"


def test_a_line_that_the_mapping_refuses_costs_only_itself(index):
    index.call("PUT", body={"mappings": {"properties": {"message": {"type": "long"}}}})
    write(b"1\ntwo\n3\n")
    assert "refuses 1 of its lines" in Shipping().turn()["last_loss"]
    assert index.read() == b"1\n3\n"


def test_lines_that_are_long_or_are_not_text_are_taken(index):
    index.call("PUT", body={"mappings": {"properties": {"message": {"type": "keyword"}}}})
    write(b"x" * 600_000 + b"\n" + b"\xff" * 40_000 + b"\n" + "é".encode() * 40_000 + b"\n")
    assert Shipping().turn()["losses"] == 0
    assert index.read().decode() == TRY.path.read_text(errors="replace")


def test_a_copy_stops_at_its_bound_and_says_so(index, monkeypatch):
    monkeypatch.setattr(index_reading, "MOST_BYTES", 15_000)
    write(b"x\n" * 12_000)
    Shipping().turn()
    assert index.read().startswith(b"x\n" * 5_000 + b"(The rest of this log is only in the index")

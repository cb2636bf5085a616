"""Lines as JSON: in a bulk request, on stdout, and in the services' own log."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support.shipping import TRY, Shipping, write, writer

from tradewind.archive import choice, reading
from tradewind.archive.documents import Dialect, as_line
from tradewind.archive.index import Cluster
from tradewind.archive.stores import Piece
from tradewind.config.sources import ConfigError
from tradewind.logs.format import of_service
from tradewind.logs.journal import Stream
from tradewind.model.secrets import known

LOGGED = "[2026-03-01T06:00:00.125Z] WARNING spark {ingest.py:12}: executor 7 is slow"


class Bulk(BaseHTTPRequestHandler):
    """Takes each line, unless the server's `errors` has an answer to its message."""

    def do_POST(self):
        lines = self.rfile.read(length := int(self.headers["Content-Length"])).splitlines()
        if length > 2**20:  # as nginx does, unless it is told otherwise
            self.send_error(413)
            return
        if "/_search" in self.path:
            self.reply(self.server.found)
            return
        self.server.authorization, items = self.headers["Authorization"], []
        for action, line in zip(*[map(json.loads, lines)] * 2, strict=True):
            if error := self.server.errors.get(line["message"]):
                item = {"status": error[0], "error": {"type": error[1], "reason": "of the test"}}
            else:
                self.server.documents[action["index"]["_id"]], item = line, {"status": 201}
            items.append({"index": item})
        self.reply({"errors": any("error" in item["index"] for item in items), "items": items})

    def reply(self, content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def index(configure):
    with HTTPServer(("127.0.0.1", 0), Bulk) as server:
        server.documents, server.errors = {}, {}
        server.messages = lambda: sorted(each["message"] for each in server.documents.values())
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        host = f"http://shipper:sesame@127.0.0.1:{server.server_port}"
        configure("elasticsearch", host=host, write_to_es=True)
        yield server
        server.shutdown()


def test_a_line_is_one_document_however_it_is_written(index):
    shipping, output = Shipping(), writer(7, began=1_000)
    for data in (f"{LOGGED}\nhal", "f a line\n"):
        output.write(data.encode())
        shipping.turn()
    logged, printed = index.documents.values()
    assert logged.items() >= {
        ("log_id", f"d-t-{TRY.run_id}--1-1"),
        ("asctime", "2026-03-01T06:00:00.125Z"),
        ("filename", "ingest.py"),
        ("lineno", 12),
        ("levelname", "WARNING"),
        ("message", "executor 7 is slow"),
        ("offset", 1_000),
    }
    assert (printed["message"], printed["offset"]) == ("half a line", 1_001 + len(LOGGED))
    assert index.authorization == "Basic c2hpcHBlcjpzZXNhbWU="


def test_a_line_that_is_turned_away_is_sent_again_and_one_that_is_unfit_is_reported(index):
    index.errors = {"b": (429, "rejected_execution_exception")}
    write(b"a\nb\nc\n")
    trouble = (shipping := Shipping()).turn()["trouble"]
    assert "429: rejected_execution_exception" in trouble
    assert "sesame" not in trouble

    index.errors = {"d": (400, "mapper_parsing_exception")}
    write(b"d\ne\n", attempt=2)
    condition = shipping.turn()
    assert index.messages() == ["a", "b", "c", "e"]
    assert (condition["trouble"], condition["unsent_bytes"]) == (None, 0)
    assert "refuses 1 of its lines: mapper_parsing_exception" in condition["last_loss"]


def test_many_short_lines_pass_a_proxy_that_takes_a_megabyte(index):
    write(b"x\n" * 4_000)
    assert Shipping().turn()["trouble"] is None
    assert len(index.documents) == 4_000


@pytest.mark.parametrize("found", [{"status": "ok"}, {"hits": {"total": 3, "hits": []}}])
def test_a_server_of_another_kind_or_age_hides_no_local_log(index, found, caplog):
    index.found = found
    write(b"one\n")
    assert reading.find(TRY).size == 4
    assert "does not answer as Elasticsearch 7 or later" in caplog.text


@pytest.mark.parametrize(
    ("section", "given", "url"),
    [
        ("elasticsearch", {"host": "https://search"}, "https://search"),
        ("elasticsearch", {"host": "search"}, "http://search:9200"),
        ("opensearch", {"host": "https://search"}, "https://search:9200"),
        ("opensearch", {"host": "https://search:443"}, "https://search"),
        ("opensearch", {"host": "https://search:9200", "port": 9201}, "https://search:9201"),
    ],
)
def test_the_port_is_the_one_that_airflow_would_choose(configure, section, given, url):
    configure(section, **given)
    configure(f"{section}_configs", verify_certs=False)  # as loading the authorities is slow
    assert str(Cluster(Dialect())) == f"The index at {url}"


@pytest.mark.parametrize(
    "text",
    [
        f"{LOGGED}\n\n\r\nunfinished",
        LOGGED.replace("03-01", "99-99"),
        LOGGED.replace(":12", ":0"),
        LOGGED.replace(" {ingest.py:12}", ""),
        pytest.param(f"{LOGGED}{'€' * 20_000}\n", id="long"),
    ],
)
def test_documents_give_back_the_text_that_they_were_made_of(configure, text):
    documents = Dialect().documents(Piece(Stream(TRY, 1, 1), 0, text.encode(), 0.0))
    assert b"".join(as_line(document) for _, document in documents).decode() == text


def test_a_services_line_has_the_fields_asked_for_and_no_secret(configure, monkeypatch):
    configure("logging", json_logs=True)
    configure("elasticsearch", json_fields="levelname, process, args")
    monkeypatch.setattr(known, "_spellings", {})
    known.add(["hunter2"])
    record = logging.makeLogRecord({"msg": "it is %s", "args": ("hunter2",), "levelname": "ERROR"})
    assert json.loads(of_service("worker").format(record)) == {
        "levelname": "ERROR",
        "process": record.process,
        "service": "worker",
        "logger": None,
        "message": "it is ***",
    }


@pytest.mark.parametrize(
    ("section", "given", "said"),
    [
        ("logging", {}, "logs have nowhere to go"),
        ("logging", {"remote_base_log_folder": "wasb://logs"}, "must be s3://BUCKET/FOLDER or gs:"),
        ("opensearch", {"write_to_os": True}, r"there is no \[opensearch\] host"),
        ("opensearch", {"write_to_os": True, "host": "a:9200,b:9200"}, "host is not one URL"),
        ("opensearch", {"write_to_os": True, "host": "http://me:12/ab@a"}, "percent-encode"),
        ("elasticsearch", {"log_id_template": "{ds}"}, "fields, in braces, are among dag_id"),
    ],
)
def test_settings_that_cannot_work_are_refused(configure, section, given, said):
    configure(section, **given)
    with pytest.raises(ConfigError, match=said):
        choice.check()


def test_settings_that_have_no_effect_are_named(configure):
    configure("logging", encrypt_s3_logs=True, delete_local_logs=True)
    configure("elasticsearch", write_stdout=True, json_fields="message, thread", host_field="host")
    named = [warning.partition(" has no")[0].partition(".")[0] for warning in choice.check()]
    assert named == [
        "[logging] encrypt_s3_logs",
        "[logging] delete_local_logs",
        "Tasks' lines have no thread",
    ]

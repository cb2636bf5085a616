"""What a user points at Tradewind: a real Prometheus, and receivers of StatsD and OTLP."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families
from support.waiting import free_port, wait_for


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed: apt install prometheus")


def get(port, path, **options):
    return _client().get(f"http://127.0.0.1:{port}{path}", **options)


@cache
def _client():
    return httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})


def await_scrape(condition, what=None):
    """Each look costs a fork, and the numbers change only once a second."""
    return wait_for(condition, what, every=0.4)


def scrape(*services, token=None):
    """Gives a function that sums, over all of them, the samples that have a name and labels."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    pages = [get(each.port, "/metrics", headers=headers).raise_for_status() for each in services]
    families = [family for page in pages for family in text_string_to_metric_families(page.text)]

    def total(name, **labels):
        samples = (s for f in families for s in f.samples if s.name == f"tradewind_{name}")
        values = [each.value for each in samples if labels.items() <= each.labels.items()]
        return sum(values) if values else None

    return total


class Prometheus:
    def __init__(self, folder, ports, rules, token):
        job = {
            "job_name": "tradewind",
            "scrape_interval": "1s",
            "authorization": {"credentials": token},
            "static_configs": [{"targets": [f"127.0.0.1:{port}" for port in ports]}],
        }
        config = folder / "prometheus.json"
        config.write_text(json.dumps({"scrape_configs": [job], "rule_files": [str(rules)]}))
        self._port = free_port()
        self._process = subprocess.Popen(
            [
                program("prometheus"),
                f"--config.file={config}",
                f"--storage.tsdb.path={folder / 'tsdb'}",
                f"--web.listen-address=127.0.0.1:{self._port}",
            ]
        )

    def await_ready(self):
        def is_ready():
            with suppress(httpx.TransportError):
                return get(self._port, "/-/ready").is_success

        await_scrape(is_ready)

    def query(self, expression):
        answer = get(self._port, "/api/v1/query", params={"query": expression}).json()
        assert answer["status"] == "success", (expression, answer)
        return [float(each["value"][1]) for each in answer["data"]["result"]]

    def close(self):
        self._process.kill()
        self._process.wait()


class StatsD:
    def __init__(self):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port, self._lines = self._socket.getsockname()[1], []
        threading.Thread(target=self._listen, daemon=True).start()

    def values(self, name, kind):
        found = (line.replace("|", ":").split(":") for line in self._lines[:])
        return [float(value) for its, value, unit in found if (its, unit) == (name, kind)]

    def names(self):
        return {line.partition(":")[0] for line in self._lines[:]}

    def close(self):
        self._socket.close()

    def _listen(self):
        with suppress(OSError):
            while True:
                self._lines += self._socket.recv(2**16).decode().split("\n")


class Span(NamedTuple):
    name: str
    trace: str
    id: str
    parent: str
    start: int
    end: int
    has_failed: bool
    attributes: dict
    whole: str


class Otlp(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _OtlpHandler)
        self.spans, self.answering = [], threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def take_traces_of(self, home):
        home.env = {name: value for name, value in home.env.items() if not name.startswith("OTEL_")}
        home.env["OTEL_BSP_SCHEDULE_DELAY"] = "100"
        home.configure("traces", otel_on=True, otel_host="127.0.0.1", otel_port=self.server_port)

    def named(self, name):
        return sorted((s for s in self.spans if s.name == name), key=lambda s: s.start)

    def under(self, parent):
        found = (s for s in self.spans if (s.trace, s.parent) == (parent.trace, parent.id))
        return sorted(found, key=lambda s: (s.start, s.end))

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _OtlpHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.answering.wait()
        assert self.path == "/v1/traces"
        self.server.spans += [
            _span(span, of_one.resource)
            for of_one in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in of_one.scope_spans
            for span in scope.spans
        ]
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


def _span(span, resource):
    given = *resource.attributes, *span.attributes
    return Span(
        span.name,
        *(each.hex() for each in (span.trace_id, span.span_id, span.parent_span_id)),
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        span.status.code == span.status.STATUS_CODE_ERROR,
        {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in given},
        str(span),
    )


@pytest.fixture
def statsd():
    yield (made := StatsD())
    made.close()


@pytest.fixture
def otlp():
    yield (made := Otlp())
    made.close()

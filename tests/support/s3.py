"""moto's S3 on loopback, behind a gate that records each request and can refuse it."""

import json
import logging
import threading
import time
import uuid
from dataclasses import dataclass
from urllib.parse import parse_qsl

import pytest
from support.waiting import wait_for

SECRET = "dummy-secret-key"


@dataclass
class Request:
    action: str  # LIST, or the method
    path: str
    query: dict
    access_key: str
    token: str | None
    at: float


class S3:
    """Set `refuse` to a function that gives a request's (status, code, message), or None."""

    def __init__(self):
        import boto3
        from moto.server import DomainDispatcherApplication, create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._server = make_server("127.0.0.1", 0, self._gate, threaded=True)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        keys = {"aws_access_key_id": "owner", "aws_secret_access_key": SECRET}
        self.client = boto3.client("s3", "us-east-1", endpoint_url=self.url, **keys)

    def begin_afresh(self):
        self.requests, self.refuse, self.page_size = [], lambda request: None, None
        self.bucket = f"landing-{uuid.uuid4().hex[:8]}"
        self.client.create_bucket(Bucket=self.bucket)

    def put(self, *keys, body=b"x", **options):
        for key in keys:
            self.client.put_object(Bucket=self.bucket, Key=key, Body=body, **options)

    def connection(self, login="reader", **extra):
        """The value for `AIRFLOW_CONN_*`."""
        extra = {"endpoint_url": self.url, "region_name": "us-east-1"} | extra
        return json.dumps({"conn_type": "aws", "login": login, "password": SECRET, "extra": extra})

    @property
    def environment(self):
        """With this, even a client that has no Connection stays on loopback."""
        return {
            "AIRFLOW_CONN_AWS_DEFAULT": self.connection(),
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "machine",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @property
    def listings(self):
        return [request for request in self.requests if request.action == "LIST"]

    def await_listings(self, more):
        count = len(self.listings) + more
        wait_for(lambda: len(self.listings) >= count)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _gate(self, environ, start_response):
        query = dict(parse_qsl(environ["QUERY_STRING"], keep_blank_values=True))
        key = environ.get("HTTP_AUTHORIZATION", "").partition("Credential=")[2].partition("/")[0]
        if key == "owner":  # the test itself
            return self._moto(environ, start_response)
        action = "LIST" if "list-type" in query else environ["REQUEST_METHOD"]
        token = environ.get("HTTP_X_AMZ_SECURITY_TOKEN")
        request = Request(action, environ["PATH_INFO"], query, key, token, time.monotonic())
        self.requests.append(request)
        if refusal := self.refuse(request):
            status, code, message = refusal
            start_response(f"{status} Refused", [("Content-Type", "application/xml")])
            body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
            return [] if action == "HEAD" else [body.encode()]
        if action == "LIST" and self.page_size:
            environ["QUERY_STRING"] += f"&max-keys={self.page_size}"
        return self._moto(environ, start_response)


@pytest.fixture(scope="session")
def s3_server():
    yield (server := S3())
    server.close()


@pytest.fixture
def s3(s3_server):
    """With an empty bucket of its own. Import `s3_server` along with this."""
    s3_server.begin_afresh()
    return s3_server

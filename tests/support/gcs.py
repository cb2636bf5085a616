"""A mock of Google's sign-in, and of the three calls of Cloud Storage's JSON API that logs need."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

BUCKET = "bank-logs"
_TOKEN, _PAGE = "dummy-access-token", 2


class Gcs:
    def __init__(self):
        self.objects, self.refusal, self.proxys_page = {}, None, None
        self._written_at = {}
        self._key = rsa.generate_private_key(65537, 2048)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def connection(self):
        pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        key = {
            "type": "service_account",
            "client_email": "logs@example.com",
            "private_key": pem.decode(),
            "token_uri": f"{self.url}/token",
        }
        extra = {"extra__google_cloud_platform__keyfile_dict": json.dumps(key)}
        return json.dumps({"conn_type": "google_cloud_platform", "extra": extra})

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, method, url, headers, body):
        query, objects = dict(parse_qsl(url.query)), f"/storage/v1/b/{BUCKET}/o"
        if url.path == "/token":
            assertion = dict(parse_qsl(body.decode()))["assertion"]
            jwt.decode(assertion, self._key.public_key(), ["RS256"], {"verify_aud": False})
            return 200, {"access_token": _TOKEN, "expires_in": 3600}
        if headers["Authorization"] != f"Bearer {_TOKEN}":
            return _error(401, "Invalid Credentials")
        if self.refusal:
            return _error(*self.refusal)
        if (method, url.path, query.get("uploadType")) == ("POST", f"/upload{objects}", "media"):
            if time.monotonic() < self._written_at.get(query["name"], -1) + 1:
                return _error(429, "An object's name takes one write a second.")
            self.objects[query["name"]], self._written_at[query["name"]] = body, time.monotonic()
            return 200, {"name": query["name"], "size": str(len(body))}
        if (method, url.path) == ("GET", objects):
            return 200, self.proxys_page or self._page(
                query["prefix"], int(query.get("pageToken", 0))
            )
        folder, _, name = url.path.rpartition("/")
        if (method, folder, query.get("alt")) == ("GET", objects, "media"):
            first, last = map(int, headers["Range"].removeprefix("bytes=").split("-"))
            return 206, self.objects[unquote(name)][first : last + 1]
        return _error(404, "The specified bucket does not exist.")

    def _page(self, prefix, start):
        names = sorted(name for name in list(self.objects) if name.startswith(prefix))
        items = [{"name": n, "size": str(len(self.objects[n]))} for n in names[start:][:_PAGE]]
        onward = {"nextPageToken": str(start + _PAGE)} if names[start + _PAGE :] else {}
        return ({"items": items} if items else {}) | onward


def _error(status, message):
    return status, {"error": {"code": status, "message": message}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, reply = self.server.answer(self.command, urlsplit(self.path), self.headers, body)
        reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def gcs():
    yield (server := Gcs())
    server.close()

"""A client of the REST API that Airflow 3 and Tradewind share."""

from __future__ import annotations

import http.client
import json
import time
from typing import Any

from .processes import RaceError

KEPT_ALIVE_S = 4  # Airflow's server closes a connection after 5 s


class Rest:
    def __init__(self, port: int, token: str = "") -> None:
        self.url, self.token = f"http://127.0.0.1:{port}", token
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._used_at = 0.0

    @staticmethod
    def signed_in(port: int, username: str, password: str) -> Rest:
        answer = Rest(port).send(
            "POST", "/auth/token", {"username": username, "password": password}
        )
        return Rest(port, json.loads(answer)["access_token"])

    def send(self, method: str, path: str, body: object = None) -> bytes:
        """Over a connection that is kept alive."""
        if time.monotonic() - self._used_at > KEPT_ALIVE_S:
            self._connection.close()
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        content = None if body is None else json.dumps(body)
        try:
            self._connection.request(method, path, content, headers)
            response = self._connection.getresponse()
            answer, self._used_at = response.read(), time.monotonic()
        except OSError as error:
            raise RaceError(f"{method} {path} failed: {error}") from error
        if response.status >= 300:
            raise RaceError(f"{method} {path} gave {response.status}: {answer[:500]!r}")
        return answer

    def ask(self, path: str, body: object = None, method: str = "") -> Any:
        """`path` is under /api/v2. With a body, it is a POST."""
        method = method or ("GET" if body is None else "POST")
        return json.loads(self.send(method, f"/api/v2{path}", body))

"""`GET /health`: which services are running, and as which processes."""

import json
import socket
import socketserver
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler

from tradewind.model.errors import TradewindError
from tradewind.watchdog.condition import Condition
from tradewind.watchdog.keeper import Keeper


@contextmanager
def serving(host: str, port: int, keepers: Sequence[Keeper]) -> Iterator[int]:
    """Yields the port, which matters if 0 was asked for."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self.path.partition("?")[0] not in ("/", "/health"):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            is_well = all(keeper.pid for keeper in keepers)
            body = json.dumps({"services": [_describe(keeper) for keeper in keepers]}).encode()
            self.send_response(HTTPStatus.OK if is_well else HTTPStatus.SERVICE_UNAVAILABLE)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """A probe every few seconds would drown the services' lines."""

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

    try:
        server = Server((host, port), Handler)
    except (OSError, OverflowError) as error:
        raise TradewindError(
            f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}. "
            "Stop whatever has that port, or choose another with --port."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _describe(keeper: Keeper) -> dict[str, object]:
    pid = keeper.pid
    details = Condition(keeper.name).read(pid)
    return {
        "name": keeper.name,
        "pid": pid,
        "host": socket.gethostname(),
        "status": "down" if not pid else "lagging" if details.get("lag") else "running",
        "restarts": keeper.restarts,
        **details,
    }

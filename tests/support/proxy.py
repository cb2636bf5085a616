"""A TCP proxy on loopback, which stands for the network between Tradewind and its database."""

import select
import socket
import threading
from contextlib import suppress

import pytest
import sqlalchemy as sa


class Proxy:
    def __init__(self, url):
        target = sa.make_url(url)
        self._target = target.host, target.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        through = target.set(port=self._listener.getsockname()[1])
        self.url = through.render_as_string(hide_password=False)
        self._is_refusing = False
        self._ends, self._swallowing = [], set()
        threading.Thread(target=self._accept, daemon=True).start()

    def refuse(self):
        """Close every connection, and each new one."""
        self._is_refusing = True
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def swallow(self):
        """Drop the traffic of the open connections, and tell neither end. New ones work."""
        self._swallowing.update(self._ends)

    def restore(self):
        self._is_refusing = False

    def close(self):
        self.refuse()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near):
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            self._ends += near, far
            ends = {near: far, far: near}
            for end in ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while ends and not self._is_refusing:
                for end in select.select(list(ends), [], [])[0]:
                    data = end.recv(2**16)
                    if end in self._swallowing:
                        ends = ends if data else {k: v for k, v in ends.items() if k is not end}
                    elif data:
                        ends[end].sendall(data)
                    else:
                        return


@pytest.fixture
def proxy(database_url):
    yield (made := Proxy(database_url))
    made.close()

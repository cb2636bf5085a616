"""The defaults in `http.client`, on which urllib and urllib3 are built."""

import socket
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from tradewind.config import settings
from tradewind.processes.wrapping import wrap
from tradewind.sdk.network import limits
from tradewind.sdk.network.limits import Limit

_NOT_GIVEN = vars(socket)["_GLOBAL_DEFAULT_TIMEOUT"]
_PIECE = 2**16
_PROBE_INTERVAL, _PROBES, _LONGEST_IDLE = 10, 6, 32767

# By connection: the timeout for sending, and then for reading, where it is ours to choose.
once_connected: WeakKeyDictionary[Any, float | None] = WeakKeyDictionary()
_of_socket: WeakKeyDictionary[Any, float | None] = WeakKeyDictionary()


def patch(client: ModuleType) -> None:
    wrap(client.HTTPConnection, "connect", _connect)
    if hasattr(client, "HTTPSConnection"):
        wrap(client.HTTPSConnection, "connect", _connect)
    wrap(client.HTTPConnection, "send", _send)
    wrap(socket.SocketIO, "readinto", _read)


def _connect(connect: Callable[..., None], connection: Any) -> None:
    """For HTTPS this runs twice, one inside the other, and the inner finds a timeout given."""
    is_given = connection.timeout is not _NOT_GIVEN or socket.getdefaulttimeout() is not None
    if is_given or not limits.in_force():
        return connect(connection)
    limit, then = limits.for_connecting(), limits.for_reading()
    connection.timeout = limit
    try:
        connect(connection)
    except TimeoutError as error:
        _explain(limit, error)
        raise
    finally:
        connection.timeout = _NOT_GIVEN
    if isinstance(connection.sock, socket.socket):  # and not a test's stand-in
        connection.sock.settimeout(then)
        _of_socket[connection.sock] = then
    return None


def _send(send: Callable[..., None], connection: Any, data: Any) -> None:
    if not limits.in_force():
        return send(connection, data)
    if connection.sock is None and connection.auto_open:
        connection.connect()
    if not isinstance(sock := _socket_under(connection.sock), socket.socket):
        return send(connection, data)
    _keep_alive(sock)
    before = sock.gettimeout()
    if connection in once_connected:
        # urllib3 would send under the timeout for connecting, which is too short for an upload.
        _of_socket[sock] = once_connected[connection]
        sock.settimeout(once_connected[connection])
    elif connection.timeout is not _NOT_GIVEN:
        _of_socket.pop(sock, None)
    limit = _limit_on(sock)
    try:
        if limit and isinstance(data, bytes | bytearray) and len(data) > _PIECE:
            # `sendall` counts its timeout over the whole, and ours is between bytes.
            for start in range(0, len(data), _PIECE):
                send(connection, data[start : start + _PIECE])
        else:
            send(connection, data)
    except TimeoutError as error:
        _explain(limit, error)
        raise
    finally:
        with suppress(OSError):
            sock.settimeout(before)
    return None


def _read(read: Callable[..., Any], stream: Any, buffer: Any) -> Any:
    try:
        return read(stream, buffer)
    except TimeoutError as error:
        if isinstance(sock := _socket_under(stream._sock), socket.socket):
            _explain(_limit_on(sock), error)
        raise


def _socket_under(transport: Any) -> Any:
    """urllib3 wraps the socket for pyOpenSSL, and for TLS inside a proxy's TLS."""
    return getattr(transport, "socket", transport)


def _limit_on(sock: Any) -> float | None:
    """Ours, unless the caller has since put another timeout on the socket."""
    limit = _of_socket.get(sock)
    return limit if limit and abs((sock.gettimeout() or 0) - limit) < 1e-6 else None


def _explain(limit: float | None, error: TimeoutError) -> None:
    if isinstance(limit, Limit):
        limit.explain(error)


def _keep_alive(sock: Any) -> None:
    with suppress(OSError):  # it may not be TCP
        is_on = sock.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        if not is_on and (idle := settings.TCP_KEEPALIVE.get()):
            idle_option = getattr(socket, "TCP_KEEPIDLE", None) or vars(socket)["TCP_KEEPALIVE"]
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            sock.setsockopt(socket.IPPROTO_TCP, idle_option, min(idle, _LONGEST_IDLE))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, _PROBE_INTERVAL)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, _PROBES)

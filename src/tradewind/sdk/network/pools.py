"""The defaults in urllib3, 1.26 and 2, and in requests, which calls it."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from tradewind.processes.wrapping import wrap
from tradewind.sdk.network import limits, standard
from tradewind.sdk.network.limits import Limit

# requests tells urllib3 to wait for ever when it was itself told nothing.
_none_is_not_given = ContextVar("none_is_not_given", default=False)


def patch_requests(adapters: ModuleType) -> None:
    wrap(adapters.HTTPAdapter, "send", _send)


def patch_urllib3(pools: ModuleType) -> None:
    wrap(pools.HTTPConnectionPool, "_get_timeout", _get_timeout)
    wrap(pools.HTTPConnectionPool, "_make_request", _make_request)
    wrap(pools.ReadTimeoutError, "__init__", _describe)


def _send(send: Callable[..., Any], adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
    timeout = args[1] if len(args) > 1 else kwargs.get("timeout")
    # Docker's client waits for a container's end in one silent call, under a scheme of its own.
    is_network = str(getattr(request, "url", "")).lower().startswith(("http:", "https:"))
    token = _none_is_not_given.set(timeout is None and is_network)
    try:
        return send(adapter, request, *args, **kwargs)
    finally:
        _none_is_not_given.reset(token)


def _get_timeout(get: Callable[..., Any], pool: Any, timeout: Any) -> Any:
    own = get(pool, timeout)  # a copy, for this request alone
    if not _is_number(own.total):
        if _is_missing(own._connect):
            own._connect = limits.for_connecting() or own._connect
        if _is_missing(own._read):
            own._read = limits.for_reading() or own._read
    return own


def _make_request(make: Callable[..., Any], pool: Any, conn: Any, *args: Any, **kwargs: Any) -> Any:
    connect, read = (getattr(kwargs.get("timeout"), name, None) for name in ("_connect", "_read"))
    if isinstance(connect, Limit) or (isinstance(read, Limit) and not _is_number(connect)):
        standard.once_connected[conn] = read if _is_number(read) else None
    else:
        standard.once_connected.pop(conn, None)
    return make(pool, conn, *args, **kwargs)


def _describe(init: Callable[..., None], error: Exception, *args: Any, **kwargs: Any) -> None:
    """In the middle of a body, urllib3 does not say which timeout ran out."""
    init(error, *args, **kwargs)
    limit = getattr(sys.exception(), "limit", None)
    if isinstance(limit, Limit) and limit.origin not in str(error):
        error.args = (f"{error} (read timeout={limit})",)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _is_missing(value: object) -> bool:
    """Each version of urllib3 has its own object that stands for the default."""
    return _none_is_not_given.get() if value is None else not _is_number(value)

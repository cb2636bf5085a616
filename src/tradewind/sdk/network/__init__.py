"""Timeouts and keep-alive for the HTTP calls of user code that gives none.

A default is filled in at the last moment, beneath the libraries' public functions. So whoever
else wraps those, before us or after, sees the caller's own arguments and has the last word.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import ModuleType

from tradewind.processes.imports import Action, after_import
from tradewind.protocol.handoff import NetworkTimeouts
from tradewind.sdk.network import limits, pools, standard

log = logging.getLogger("tradewind")


def limit_process() -> None:
    """From now on, by the settings."""
    _install()
    limits.of_process = NetworkTimeouts()


@contextmanager
def limit_task(timeouts: NetworkTimeouts) -> Iterator[None]:
    """In every thread. Afterwards, a process that is not ours is as it was."""
    _install()
    before, limits.of_process = limits.of_process, timeouts
    try:
        yield
    finally:
        limits.of_process = before


@contextmanager
def limit_trigger(timeouts: NetworkTimeouts) -> Iterator[None]:
    """In this context only, as triggers share a process."""
    _install()
    token = limits.of_trigger.set(timeouts)
    try:
        yield
    finally:
        limits.of_trigger.reset(token)


@cache
def _install() -> None:
    patches = {
        "http.client": standard.patch,
        "requests.adapters": pools.patch_requests,
        "urllib3.connectionpool": pools.patch_urllib3,
    }
    after_import({name: partial(_apply, patch) for name, patch in patches.items()})


def _apply(patch: Action, module: ModuleType) -> None:
    try:
        patch(module)
    except AttributeError as error:
        log.warning(
            "The [network] timeouts may not apply to this version of %s (%s). "
            "Give each call a timeout of its own.",
            module.__name__,
            error,
        )

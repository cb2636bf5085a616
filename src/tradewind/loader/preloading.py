"""The inside of a base process that holds libraries. `bases` is the outside."""

import math
import os
import socket
import time
from typing import Any, NoReturn, TypeVar

import msgspec

from tradewind.config import settings
from tradewind.loader import extensions, places
from tradewind.loader.preloads import Preload, Preloaded
from tradewind.processes import fork_safety, kernel, nursery, stamps
from tradewind.processes.framing import Channel
from tradewind.processes.inputs import Inputs, InputWatch
from tradewind.processes.memory import own_memory
from tradewind.protocol.runtime import RequestFailed, use_runtime
from tradewind.sdk import scope, xcom_backends

Order = TypeVar("Order")


def serve(
    orders: socket.socket, its_scope: str, kind: type[Order], *, nested: bool = False
) -> tuple[Channel, Order, Inputs]:
    """Be a base process. This returns in each child that is to import a DAG file, with its order,
    which is a tagged `kind`, and with what the libraries that it already has depended on.
    """
    decoder, inputs = msgspec.msgpack.Decoder(kind | Preload), Inputs(is_complete=True)
    channel = Channel(orders)
    while True:
        nursery.serve(orders, its_scope, nested=nested)
        if not isinstance(order := channel.receive(decoder), Preload):
            fork_safety.reseed()
            return channel, order, inputs
        inputs = _preload(channel, order)


class _Deaf:
    """What is shared by many files must not depend on a Variable or a Connection."""

    was_asked = False

    def ask(self, request: Any) -> NoReturn:
        self.was_asked = True
        raise RequestFailed("Nothing is looked up while libraries are loaded.")


def _preload(channel: Channel, order: Preload) -> Inputs:
    kernel.die_with_parent()
    places.enter(order.folder)
    baseline, runtime, file = fork_safety.Baseline(), _Deaf(), scope.FileScope("")
    # A package that is installed or removed changes its folder. Policies may appear among the DAGs.
    unread = {path: stamps.stamp(path) for path in (*stamps.INSTALLED, *places.local_settings())}
    try:
        with use_runtime(runtime), InputWatch() as watch:
            extensions.load()  # first, as it is for a file that imports the libraries itself
            with scope.loading(file):
                for name in order.names:
                    module, _, member = name.partition(":")
                    __import__(module, fromlist=member.split())
        refusal = baseline.hazard("one of them, or a plugin,")
    except BaseException as error:
        refusal = f"importing them raises {type(error).__name__}"
    if runtime.was_asked:
        refusal = "one of them, or a plugin, reads a Variable or a Connection"
    elif file.registered or file.read_parsing_context:
        refusal = "one of them makes DAGs"
    if refusal:
        channel.send(Preloaded(refusal))
        os._exit(0)
    files = watch.inputs.files | unread
    channel.send(Preloaded(None, files, own_memory(), _good_until(watch.inputs)))
    kernel.die_with_parent(False)
    return watch.inputs


def _good_until(inputs: Inputs) -> float:
    """What has failed, and code of the user's that may have asked a server, are tried again as
    often as a DAG file would be.
    """
    found = extensions.load()
    has_failed = found.broken_files or found.broken_policies or xcom_backends.is_broken()
    may_have_asked = not inputs.is_complete and any(path.endswith(".py") for path in inputs.files)
    interval = max(settings.REPARSE_INTERVAL.get(), 1)
    return time.time() + interval if has_failed or may_have_asked else math.inf

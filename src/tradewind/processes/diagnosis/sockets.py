"""The network sockets of a process, each under the name that was connected to."""

import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from tradewind.processes.diagnosis.testimony import target_of
from tradewind.processes.diagnosis.threads import threads_of


class Socket(NamedTuple):
    pid: int
    descriptor: int
    local: str
    address: str  # of the peer; empty if it has none
    peer: str  # the same, by name where that is known
    state: str
    is_awaited: bool  # a thread is blocked on it


def sockets_of(pid: int, names: Mapping[str, str]) -> list[Socket]:
    try:
        process: Any = psutil.Process(pid)
        connections = (getattr(process, "net_connections", None) or process.connections)("inet")
    except (psutil.Error, OSError):
        return []
    awaited = {descriptor for thread in threads_of(pid) for descriptor in thread.awaited() or ()}
    found = []
    for each in connections:
        address = peer = ""
        if each.raddr:
            ip, port = each.raddr
            name = names.get(target_of(Path(f"/proc/{pid}/fd/{each.fd}"))) or names.get(ip, ip)
            address, peer = _joined(ip, port), _joined(name, port)
        local = _joined(*each.laddr) if each.laddr else "unbound"
        state = each.status if each.type == socket.SOCK_STREAM else "UDP"
        found.append(Socket(pid, each.fd, local, address, peer, state, each.fd in awaited))
    return sorted(found)


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

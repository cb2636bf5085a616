"""Waiting on conditions, and on processes."""

import socket
import time

import psutil

PATIENCE = 60
_LONGEST_PAUSE = 0.3


def wait_for(condition, what=None, every=0.02):
    """Return the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while True:
        asked_at = time.monotonic()
        if value := condition():
            return value
        assert asked_at < deadline, f"Gave up waiting: {what() if what else condition}"
        # One that runs a command would otherwise take a core from what it waits for.
        time.sleep(max(every, min(time.monotonic() - asked_at, _LONGEST_PAUSE)))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]

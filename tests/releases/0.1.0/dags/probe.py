"""Copied beside the tests' DAG files, so that tasks can tell a test things, and wait for it."""

import json
import os
import time
from pathlib import Path

HOME = Path(os.environ.get("PROBE_HOME") or os.environ["TRADEWIND_HOME"])


def note(what, **details):
    with (HOME / "journal").open("a") as journal:
        journal.write(json.dumps({"what": what, "pid": os.getpid(), **details}) + "\n")


def hold(gate):
    """Say that the gate has been reached, and stay there until the test opens it."""
    note(gate)
    while not (HOME / f"{gate}.open").exists():
        time.sleep(0.01)

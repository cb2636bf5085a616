"""What the peers' programs share: `race` orders runs on standard input, and reads the journal."""

import json
import os
import sys
import time
from collections.abc import Callable

SLOTS = int(os.environ["RACE_SLOTS"])
DATABASE_URL = os.environ["RACE_DATABASE_URL"]

Shape = Callable[[str, int], object]  # runs so many tasks under a DAG id, and waits for them


def record(dag_id: str, number: int) -> None:
    """The line that a task of dag_template.py writes."""
    start = time.time()
    fd = os.open(os.environ["RACE_JOURNAL"], os.O_WRONLY | os.O_APPEND)
    try:
        line = f"{dag_id} t{number} -1 {os.getpid()} {start:.6f} {time.time():.6f}\n"
        os.write(fd, line.encode())
    finally:
        os.close(fd)


def serve(**shapes: Shape) -> None:
    for line in sys.stdin:
        shape, dag_id, size = json.loads(line)
        shapes[shape](dag_id, size)

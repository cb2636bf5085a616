"""The `tradewind` command. Each command parses its arguments, calls one operation, and prints.

Commands import what they need when they run, so that none pays for the others. Only data goes to
stdout; warnings and errors go to stderr.
"""

import atexit
import gc
import sys

from tradewind.cli import quick

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Most of a short command's time goes to imports, and a fifth of that to collecting nothing.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if (status := quick.delegate(sys.argv[1:])) is not None:
        sys.exit(status)

    from tradewind.cli import root

    root.run(sys.argv[1:])

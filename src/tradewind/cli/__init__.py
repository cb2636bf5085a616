"""The `tradewind` command. Each command parses its arguments, calls one operation, and prints.

Commands import what they need when they run, so that none pays for the others. Only data goes to
stdout; warnings and errors go to stderr.
"""

import atexit
import gc
import logging
import os
import sys

from tradewind.model.errors import TradewindError

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Most of a short command's time goes to imports, and a fifth of that to collecting nothing.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    from tradewind.cli import output, root, spellings

    output.prepare()
    try:
        words = spellings.translate(sys.argv[1:])
        root.app_for(words)(words, prog_name="tradewind")
    except TradewindError as error:
        logging.getLogger(__name__).error("%s", error)
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        logging.getLogger(__name__).error("%s: %s.", os.fsdecode(error.filename), error.strerror)
        sys.exit(1)

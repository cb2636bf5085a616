"""The `tradewind` command. Each command parses its arguments, calls one operation, and prints.

Commands import what they need when they run, so that none pays for the others. Only data goes to
stdout; warnings and errors go to stderr.
"""

import logging
import os
import sys

from tradewind.model.errors import TradewindError


def main() -> None:
    from tradewind.cli import output, spellings
    from tradewind.cli.root import app

    output.prepare()
    try:
        app(spellings.translate(sys.argv[1:]), prog_name="tradewind")
    except TradewindError as error:
        logging.getLogger(__name__).error("%s", error)
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        logging.getLogger(__name__).error("%s: %s.", os.fsdecode(error.filename), error.strerror)
        sys.exit(1)

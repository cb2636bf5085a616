"""Prints the warnings about plugins, policies and the XCom backend. Run with `python -m`."""

import json
import os

from tradewind.loader import extensions, outside, process


def main() -> None:
    with os.fdopen(os.dup(1), "w") as report:
        os.dup2(2, 1)  # whatever a plugin prints
        process.prepare_process()
        outside.settle_in()
        json.dump(extensions.load().warnings, report)
    os._exit(0)  # without waiting for a plugin's threads


if __name__ == "__main__":
    main()

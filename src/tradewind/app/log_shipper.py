"""Starting the log shipper, in a fork of the watchdog."""

import signal
import threading

from tradewind.archive import choice, shipper
from tradewind.watchdog.herald import Herald

NAME = shipper.NAME


def run(herald: Herald) -> None:
    def publish(condition: dict[str, object]) -> None:
        has_turned = condition.get("trouble") != herald.details().get("trouble")
        herald.details = condition.copy
        if has_turned:
            herald.has_news()

    stop = threading.Event()
    # From a thread, as the handler may have interrupted one that holds the event's lock.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    shipper.serve(choice.sink(), choice.sweeper(), stop, publish)

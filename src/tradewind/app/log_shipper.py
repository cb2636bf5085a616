"""Starting the log shipper, in a fork of the watchdog."""

from tradewind.app.loops import stop_event
from tradewind.archive import choice, shipper
from tradewind.watchdog.herald import Herald

NAME = shipper.NAME


def run(herald: Herald) -> None:
    def publish(condition: dict[str, object]) -> None:
        has_turned = condition.get("trouble") != herald.details().get("trouble")
        herald.details = condition.copy
        if has_turned:
            herald.has_news()

    shipper.serve(choice.sink(), choice.sweeper(), stop_event(), publish)

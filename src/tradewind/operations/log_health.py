"""What `health` says of remote logs. Work flows without them, so these are only warnings."""

from collections.abc import Iterator, Sequence

from tradewind.archive import shipper
from tradewind.operations.services import Service, at_work

_LATE_AFTER = 30


def warnings(listed: Sequence[Service]) -> Iterator[str]:
    for each in at_work(listed, shipper.NAME):
        if "unsent_bytes" not in each:
            continue
        waiting = (
            f"{each['unsent_bytes']:,} bytes of logs wait on {each['host']}, the oldest for "
            f"{each['seconds_behind']} s"
        )
        if each["trouble"]:
            yield f"{waiting}. They are sent when this is mended: {each['trouble']}"
        elif each["seconds_behind"] > _LATE_AFTER:
            yield f"{waiting}, as they are written faster than the remote store takes them."
        if each["last_loss"]:
            yield (
                f"The {shipper.NAME} on {each['host']} could not ship all of {each['last_loss']}. "
                f"Such losses since it started: {each['losses']}."
            )

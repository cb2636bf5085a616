"""What `health` says of remote logs. Work flows without them, so these are only warnings."""

from collections.abc import Iterator, Sequence

from tradewind.archive import shipper
from tradewind.operations.services import Service, at_work

_LATE_AFTER = 30


def warnings(listed: Sequence[Service]) -> Iterator[str]:
    for each in at_work(listed, shipper.NAME):
        if not (said := each["details"]):
            continue
        waiting = (
            f"{said['unsent_bytes']:,} bytes of logs wait on {each['host']}, the oldest for "
            f"{said['seconds_behind']} s"
        )
        if said["trouble"]:
            yield f"{waiting}. They are sent when this is mended: {said['trouble']}"
        elif said["seconds_behind"] > _LATE_AFTER:
            yield f"{waiting}, as they are written faster than the remote store takes them."
        if said["last_loss"]:
            yield (
                f"The {shipper.NAME} on {each['host']} could not ship all of {said['last_loss']}. "
                f"Such losses since it started: {said['losses']}."
            )

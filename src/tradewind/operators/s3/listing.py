"""One pass over a prefix, which reads only the pages that some target needs."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from tradewind.operators.s3.targets import Target

Entry = dict[str, Any]  # an object, as a listing describes it


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    # The stretches that were read: from after one key, up to another or to the end.
    spans: list[tuple[str, str | None]] = field(default_factory=list)

    def covers(self, target: Target) -> bool:
        return any(
            (not after or after < target.start) and (last is None or target.is_decided_by(last))
            for after, last in self.spans
        )

    def matches_of(self, target: Target) -> list[Entry]:
        found = []
        first = bisect_left(self.entries, target.start, key=itemgetter("Key"))
        for index in range(first, len(self.entries)):
            if target.matches(key := self.entries[index]["Key"]):
                found.append(self.entries[index])
            if target.is_decided_by(key):
                break
        return found


def list_for(client: Any, bucket: str, prefix: str, targets: Iterable[Target]) -> Listing:
    listing = Listing()
    undecided = deque(sorted(targets, key=lambda target: target.start))
    after = last = ""
    position: dict[str, str] = {}
    while True:
        page = client.list_objects_v2(Bucket=bucket, Prefix=prefix, **position)
        if entries := page.get("Contents"):  # a page may be empty and yet not be the last
            listing.entries += entries
            last = entries[-1]["Key"]
        while last and undecided and undecided[0].is_decided_by(last):
            undecided.popleft()
        if not (page.get("IsTruncated") and undecided):
            listing.spans.append((after, last if page.get("IsTruncated") else None))
            return listing
        if entries and (ahead := _just_before(undecided[0].start)) > last:
            listing.spans.append((after, last))
            after, position = ahead, {"StartAfter": ahead}
        else:
            position = {"ContinuationToken": page["NextContinuationToken"]}


def _just_before(key: str) -> str:
    """`StartAfter` leaves out the key that it is given."""
    return key[:-1] + (f"{chr(ord(key[-1]) - 1)}~" if "!" < key[-1:] <= "~" else "")

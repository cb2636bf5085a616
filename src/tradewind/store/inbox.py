"""Messages for a shard's leader, and its replies to commands."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec
import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.model.events import FORMAT, Message, Verdict
from tradewind.model.text import storable
from tradewind.store import audit
from tradewind.store.removal import delete_by_key
from tradewind.store.statements import Statement
from tradewind.store.tables import inbox, reply
from tradewind.store.writers import Writer

REPLIES_KEPT = timedelta(days=1)

_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)
_READ = Statement(
    sa.select(inbox.c.id, inbox.c.run, inbox.c.format, inbox.c.body)
    .where(inbox.c.shard == sa.bindparam("shard"))
    .order_by(inbox.c.id)
    .limit(sa.bindparam("most", type_=sa.Integer))
)


class _Posted(msgspec.Struct, gc=False):
    shard: str
    run: int | None
    format: int
    body: bytes


_POST = Writer(inbox, _Posted)


class LaterFormat(TradewindError):
    """A sound message that this release cannot read, and must leave for one that can."""


class Letter(NamedTuple):
    id: int
    run: int | None
    format: int
    body: bytes

    def check_format(self) -> None:
        if self.format > FORMAT:
            raise LaterFormat(
                f"The scheduler's inbox holds a message from a later release (format "
                f"{self.format}; this one knows {FORMAT}). Upgrade Tradewind here."
            )

    def open(self) -> Message:
        self.check_format()
        return _decoder.decode(self.body)


def post(
    connection: Connection, shard: str, messages: Iterable[tuple[Message, int | None]]
) -> None:
    """Add messages, each with the run that it is about."""
    rows = [_Posted(shard, run, FORMAT, msgspec.json.encode(message)) for message, run in messages]
    _POST.write(connection, rows)


def read(connection: Connection, shard: str, most: int) -> list[Letter]:
    return [Letter(*row) for row in _READ.rows(connection, shard=shard, most=most)]


def runs_with_news(connection: Connection) -> set[int]:
    return set(connection.scalars(sa.select(inbox.c.run).where(inbox.c.run.is_not(None))))


def delete(connection: Connection, letters: Sequence[Letter]) -> None:
    delete_by_key(connection, inbox, [letter.id for letter in letters])


def find_reply(connection: Connection, key: str) -> Verdict | None:
    row = connection.execute(sa.select(reply.c.refusal).where(reply.c.key == key)).first()
    return row and Verdict(row.refusal)


def add_replies(connection: Connection, refusals: Mapping[str, str | None]) -> None:
    now = datetime.now(UTC)
    rows = [
        {"key": key, "refusal": refusal and storable(refusal), "at": now}
        for key, refusal in refusals.items()
        if key
    ]
    if rows:
        connection.execute(reply.insert(), rows)
        refused = {key: storable(why) for key, why in refusals.items() if key and why}
        audit.note_refusals(connection, refused)


def forget_old_replies(connection: Connection) -> None:
    connection.execute(reply.delete().where(reply.c.at < datetime.now(UTC) - REPLIES_KEPT))

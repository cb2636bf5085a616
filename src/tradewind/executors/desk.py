"""The server's side of the execution API: what a ticket or a token may do."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection

from tradewind.logs.journal import pen_for
from tradewind.logs.writer import LogWriter
from tradewind.model.records import MAIN_SHARD, AttemptRecord
from tradewind.model.report import Report
from tradewind.model.states import AttemptKind
from tradewind.protocol import wire
from tradewind.protocol.exchange import Call, Claim, News, Reply
from tradewind.protocol.launch import Launch, Result
from tradewind.protocol.passes import attempt_of
from tradewind.protocol.requests import Request
from tradewind.protocol.runtime import RequestFailed
from tradewind.store import attempts, bulletins, handovers, incidents, requests
from tradewind.store.attempts import Ending
from tradewind.store.database import Database, Unavailable
from tradewind.store.handovers import Handover
from tradewind.store.hints import Hint
from tradewind.worker import notes

log = logging.getLogger(__name__)


def holder_of(database: Database, token: str) -> Handover | None:
    with database.read() as connection:
        found = handovers.get(connection, attempt_of(token))
    return found if found and found.takes_token(token) else None


def answer(database: Database, holder: Handover, request: Request[Any]) -> wire.Answer:
    """By the handler that answers a task on this machine."""
    try:
        if holder.kind is AttemptKind.CANARY:  # any worker is given these, unasked
            raise RequestFailed("A canary may ask for nothing.")
        return wire.answered(requests.answer(database, request))
    except RequestFailed as error:
        return wire.refused(error)


def exchange(database: Database, call: Call) -> Reply:
    if not (call.claims or call.news):
        return Reply()
    try:
        return _exchange(database, call)
    except Unavailable:
        raise
    except Exception:
        log.exception("A worker's call has failed, and is tried a part at a time.")
    logged: dict[int, int] = {}
    for news in call.news:
        logged |= _exchange_alone(database, replace(call, claims=[], incidents=[]), news).logged
    renewals = [News(news.token) for news in call.news]
    reply = _exchange(database, replace(call, news=renewals, incidents=[]))
    reply.logged |= logged
    reply.incidents = [each.id for each in call.incidents]  # or one of those would come for ever
    return reply


def _exchange_alone(database: Database, call: Call, news: News) -> Reply:
    """So that a result which the database refuses fails only its own task."""
    try:
        return _exchange(database, replace(call, news=[news]))
    except Unavailable:
        raise
    except Exception as error:
        why = f"The database refused its result: {getattr(error, 'orig', error)}"
        bare = replace(news, account=None, result=news.result and Result(Report.failure(why)))
        return _exchange(database, replace(call, news=[bare]))


def _exchange(database: Database, call: Call) -> Reply:
    reply = database.transact(lambda connection: _store(connection, call))
    if reply.launches or any(news.result for news in call.news):
        Hint(database, "scheduler").send()
    return reply


def _store(connection: Connection, call: Call) -> Reply:
    now = datetime.now(UTC)
    claims = {attempt_of(claim.ticket): claim for claim in call.claims}
    told = {attempt_of(news.token): news for news in call.news}
    found = handovers.lock(connection, claims.keys() | told.keys())
    heard = {k: news for k, news in told.items() if k in found and found[k].takes_token(news.token)}
    eventful = attempts.with_ids(connection, [k for k, n in heard.items() if n.result or n.log])

    endings = [
        _ending(record, news, now) for record in eventful if (news := heard[record.id]).result
    ]
    attempts.end(connection, MAIN_SHARD, endings)
    if accounts := {k: news.account for k, news in heard.items() if news.account}:
        attempts.put_accounts(connection, accounts)
    reply = Reply(launches=_claim(connection, call.worker, claims, found, now))
    held = {k for k, news in heard.items() if not news.result}
    held |= {launch.attempt for launch in reply.launches}
    handovers.renew(connection, held, call.patience)
    reply.stops = sorted(k for k in held if found[k].stopping)
    reply.gone = sorted((claims.keys() | told.keys()) - held)
    if heard and call.incidents:
        incidents.add(connection, call.incidents)
        reply.incidents = [each.id for each in call.incidents]

    reply.logged = {k: max(found[k].logged, n.log_offset + len(n.log)) for k, n in heard.items()}
    handovers.note_logged(
        connection, {k: reply.logged[k] for k in held & heard.keys() if heard[k].log}
    )
    # Last, since it cannot be rolled back.
    reply.unwritten = list(_write_logs(connection, eventful, heard, found))
    return reply


def _claim(
    connection: Connection,
    worker: str,
    claims: Mapping[int, Claim],
    found: Mapping[int, Handover],
    now: datetime,
) -> list[Launch]:
    known = {k: c for k, c in claims.items() if k in found and attempt_of(c.token) == k}
    new = {k: claim.token for k, claim in known.items() if found[k].takes_ticket(claim.ticket)}
    repeated = [k for k, claim in known.items() if found[k].takes_token(claim.token)]
    handovers.spend_tickets(connection, new)
    records = attempts.start(connection, MAIN_SHARD, worker, now, list(new))
    records += attempts.with_ids(connection, repeated)
    return [launch for _, launch in attempts.launch(connection, MAIN_SHARD, records, now)]


def _ending(record: AttemptRecord, news: News, now: datetime) -> Ending:
    """By this machine's clock, as its start was."""
    assert news.result
    at = now - timedelta(seconds=news.ended_ago)
    return Ending(record, news.result, max(at, record.started_at or at))


def _write_logs(
    connection: Connection,
    records: Sequence[AttemptRecord],
    heard: Mapping[int, News],
    before: Mapping[int, Handover],
) -> Iterator[int]:
    """Yields those that could not be written. The path is never the worker's to choose."""
    records = [each for each in records if heard[each.id].log]
    names = bulletins.names_of(connection, [each.run for each in records]) if records else {}
    for record in records:
        news = heard[record.id]
        offset = max(before[record.id].logged, news.log_offset)
        fresh = news.log[offset - news.log_offset :]
        if fresh and record.run in names:
            subject = notes.subject_of(record, *names[record.run])
            # From its row, so that every server gives the stream the same name.
            began = round((record.started_at or record.queued_at).timestamp() * 1000) * 10**6
            writer = LogWriter(subject.path, pen=pen_for(subject, record.id, began, offset))
            writer.write(fresh)
            writer.write(b"")
            if writer.has_failed:
                yield record.id

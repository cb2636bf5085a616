"""Alerts quoting a log that is only in the store."""

import threading
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from support.shipping import TRY, Shipping, write
from support.waiting import wait_for

from tradewind.alerts import wording
from tradewind.archive import reading
from tradewind.model.alerts import Alert, AlertKind


def notice(seconds_ago):
    at = datetime.now(UTC) - timedelta(seconds=seconds_ago)
    alert = Alert(kind=AlertKind.TASK_FAILED, at=at, cause="It failed.", **TRY._asdict())
    return wording.notice("id", [alert], {})


def ship_from_elsewhere(data, attempt):
    write(data, attempt)
    Shipping().turn()
    TRY.path.unlink()


def test_an_alert_waits_for_the_last_lines_only_while_they_may_be_on_their_way(bucket, monkeypatch):
    def sleep(seconds):
        if seconds > 2:  # for which the shipper rests
            ship_from_elsewhere(b"ValueError: no trades\n", attempt=2)

    monkeypatch.setattr(reading, "time", SimpleNamespace(sleep=sleep, monotonic=time.monotonic))
    ship_from_elsewhere(b"loading\n", attempt=1)
    assert notice(seconds_ago=60).tail == "loading"
    assert notice(seconds_ago=0).tail == "loading\nValueError: no trades"


def test_a_store_that_hangs_delays_one_alert_briefly_and_the_next_not_at_all(bucket, monkeypatch):
    ship_from_elsewhere(b"loading\n", attempt=1)
    monkeypatch.setattr(reading, "_TIME_TO_QUOTE", 0.1)
    is_back, hung = threading.Event(), []

    def hang(request):
        hung.append(request)
        is_back.wait(5)
        return 504, "GatewayTimeout", "Too late."

    bucket.refuse = hang
    try:
        first = notice(seconds_ago=60)
        wait_for(lambda: hung)  # so that no request outlives the test's settings
    finally:
        is_back.set()
    assert "remote store has not answered" in first.body
    assert "remote store has not answered" in notice(seconds_ago=60).body
    assert len(hung) == 1


def test_an_alert_quotes_the_local_part_if_the_rest_cannot_be_fetched(bucket):
    ship_from_elsewhere(b"loading the trades\n", attempt=1)
    write(b"lost\n", attempt=2)
    bucket.refuse = lambda request: (
        (403, "AccessDenied", "No.") if request.action == "GET" else None
    )
    assert notice(seconds_ago=60).tail == "lost"

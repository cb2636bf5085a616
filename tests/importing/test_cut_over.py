"""After an import, Tradewind does what the real Airflow did when it was started again."""

import json
from datetime import date, timedelta
from decimal import Decimal

import pendulum
import pytest
from support.home import Run
from support.waiting import wait_for

from tradewind.sdk import values
from tradewind.store import xcoms


def xcom(run, task_id, key):
    with run._home.database.read() as connection:
        return values.decode(xcoms.get(connection, (run.record.id, task_id, -1), key))


@pytest.mark.parametrize(
    ("recording", "database_url"),
    [
        ("1.10.15-mysql", "sqlite"),
        ("2.11.2-postgresql", "mariadb"),
        ("3.3.2-sqlite", "postgresql"),
    ],
    indirect=["database_url"],
)
def test_every_schedule_goes_on_as_it_did_in_airflow(switch_from, recording, database_url):
    home = switch_from(recording, database_url)
    report = home.take_over()
    assert "paused" not in report["unpaused"]
    assert report["warnings"].about("will be retried") == ["interrupted by_hand hang"]
    assert "halfway by_hand" in report["warnings"].about("Unfinished runs")

    home.start()
    interrupted = Run(home, "interrupted", "by_hand")
    assert interrupted.await_end() == "success"
    assert interrupted.tasks["hang"].try_number == 2

    def differences():
        ours, theirs = home.outcomes(), home.airflow.afterwards
        del ours["interrupted by_hand"]
        if home.airflow.major == 1:
            # Only the dates. It has no intervals, and its `depends_on_past` stuck at 10 March.
            ours, theirs = ({name: its[0] for name, its in each.items()} for each in (ours, theirs))
        return {
            n: (ours.get(n), theirs.get(n)) for n in ours | theirs if ours.get(n) != theirs.get(n)
        }

    wait_for(lambda: not differences(), differences)
    nights, halfway = home.runs("nightly"), Run(home, "halfway", "by_hand")
    assert nights[-1].await_end() == halfway.await_end() == "success"
    assert home.runs("blocked")[-1].states == {"break_on_the_8th": None}
    assert "2024-03-08" in home.call("why", "blocked").stdout

    assert xcom(nights[-1], "count", "days") == len(nights) == 7
    assert halfway.tasks["wait"].try_number == 1
    assert xcom(halfway, "report", "return_value") == ["rates", ["a", "b", "c"]]
    assert json.loads(halfway.record.conf) == {"desk": "rates", "n": [1, 2.5, None]}
    assert xcom(halfway, "push", "digits") == "123"
    assert xcom(halfway, "push", "plain")["name"] == "Zürich"
    if home.airflow.major > 1:
        at, *others = xcom(halfway, "push", "rich")
        assert (at, at.timezone_name) == (pendulum.datetime(2024, 3, 8, 5), "Europe/Berlin")
        assert others == [date(2024, 3, 8), timedelta(hours=1), Decimal("1.1"), {7}, frozenset([8])]
        assert xcom(halfway, "push", "pair") == (1, "a")

    (once,) = home.runs("once")
    assert "Try 1" in once.log("flaky", "--try-number", 1)
    assert once.log("flaky").endswith("Try 2\n")
    home.call("tasks", "clear", "once", "--yes")
    wait_for(lambda: once.tasks["flaky"].try_number == 3 and once.states["flaky"] == "success")
    assert "Try 3" in once.log("flaky")

    assert home.call("variables", "get", "desk").stdout == "Zürich\n"
    (ledger,) = home.rows("connections", "get", "ledger")
    assert (ledger["password"], ledger["port"]) == ("p@ss", "5433")
    assert ledger["extra_dejson"] == {"sslmode": "require"}
    assert home.rows("pools", "get", "spark")[0]["slots"] == "4"

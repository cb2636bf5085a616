"""The outbox, on each kind of database."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from tradewind.model.alerts import Alert, AlertKind, Channel, DeliveryState
from tradewind.model.health import Incident
from tradewind.store import alerts, incidents, parcels
from tradewind.store.database import Database
from tradewind.store.schema import migrate
from tradewind.store.tables import alert as table

NOW = datetime.now(UTC)
INCIDENT = Incident(id="i1", at=NOW, service="worker", host="h", pid=1, summary="Died.", stacks="")


@pytest.fixture
def database(database_url, configure):
    configure(alerts__webhook_url="http://127.0.0.1:1/never-called")
    migrate(made := Database(database_url))
    yield made
    made.close()


def add(database, count=1, kind=AlertKind.TASK_FAILED, **fields):
    raised = [Alert(kind=kind, at=NOW, cause="x", map_index=n, **fields) for n in range(count)]
    database.transact(lambda connection: alerts.add(connection, raised))


def take(database, channel=Channel.WEBHOOK, lease=100):
    return database.transact(partial(parcels.take, channel=channel, lease=lease))


def take_all(database, channel=Channel.WEBHOOK):
    return list(iter(partial(take, database, channel), None))


def listed(database):
    return database.listing(alerts.listed)


def test_each_alert_goes_to_the_channels_that_want_it(database, configure):
    add(database, kind=AlertKind.TASK_RETRYING, emails=("a@x",))
    add(database, emails=("a@x",))
    configure(alerts__webhook_url="")
    add(database, kind=AlertKind.RUN_FAILED)
    assert sorted((each.alert.kind, each.channel) for each in listed(database)) == [
        ("task_failed", "email"),
        ("task_failed", "webhook"),
        ("task_retrying", "email"),
    ]


@pytest.mark.parametrize("count", [8, 300])
def test_couriers_that_compete_take_each_alert_once(database, count):
    add(database, count)
    with ThreadPoolExecutor(4) as pool:
        taken = [parcel for some in pool.map(take_all, [database] * 4) for parcel in some]
    assert sorted(each.map_index for parcel in taken for each in parcel.alerts) == [*range(count)]


def test_a_lease_that_runs_out_passes_the_same_message_on_and_fences_its_holder(database):
    add(database, 20)
    first = take(database, lease=-1)
    add(database)
    second = take(database)
    assert (second.message, second.alerts) == (first.message, first.alerts)
    assert (second.tries, second.was_dropped) == (2, True)

    database.transact(lambda connection: parcels.put_back(connection, first, "late", 0))
    assert take(database) is None


def test_a_storm_becomes_digests_and_buries_nothing(database):
    add(database, 5000, emails=("spark@x",))
    add(database, emails=("payments@x",))
    database.transact(lambda connection: incidents.add(connection, [INCIDENT]))
    posted = [(parcel.alerts[0].kind, len(parcel.alerts)) for parcel in take_all(database)]
    assert posted == [("incident", 1), ("task_failed", 5000)]
    assert [len(parcel.alerts) for parcel in take_all(database, Channel.EMAIL)] == [5000, 1]


def test_a_trickle_is_held_back_once_it_has_been_a_burst(database):
    sizes = []
    for _ in range(30):
        add(database)
        sizes += [len(parcel.alerts) for parcel in take_all(database)]
    assert sizes == [1] * 11

    earlier = {name: table.c[name] - parcels.WINDOW for name in ("due", "started")}
    database.transact(lambda connection: connection.execute(table.update().values(earlier)))
    assert [len(parcel.alerts) for parcel in take_all(database)] == [19]


def test_an_incident_that_several_services_store_is_one_alert(database):
    def store(_):
        database.transact(lambda connection: incidents.add(connection, [INCIDENT]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store, range(8)))
    assert [each.alert.incident for each in listed(database)] == ["i1"]


def test_only_alerts_that_ended_long_ago_are_forgotten(database):
    add(database, 3)
    for parcel in (take(database), take(database)):
        database.transact(partial(parcels.end, parcel=parcel, state=DeliveryState.SENT, error=None))
    aged = table.update().filter_by(message=parcel.message).values(ended_at=NOW - timedelta(31))
    database.transact(lambda connection: connection.execute(aged))
    database.transact(alerts.forget_old)
    assert [(each.alert.map_index, each.state) for each in listed(database)] == [
        (2, "pending"),
        (0, "sent"),
    ]


def test_an_alert_that_cannot_be_read_still_goes_out(database):
    add(database, dag_id="d")
    database.transact(lambda connection: connection.execute(table.update().values(body=b"{")))
    (alert,) = take(database).alerts
    assert (alert.dag_id, "cannot be read" in alert.cause) == ("d", True)

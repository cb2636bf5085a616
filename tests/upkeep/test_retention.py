"""What a cleaning deletes, and what it spares."""

import logging
import os
import re
from pathlib import Path

import pytest
import sqlalchemy as sa
from support.home import on_servers
from support.past import day

from tradewind.logs.format import line
from tradewind.model.assets import AssetEventRecord, AssetSpec
from tradewind.model.backfills import BackfillDate, BackfillRecord
from tradewind.model.code import Provenance
from tradewind.model.errors import TradewindError
from tradewind.model.events import ClearRun, DagChanged
from tradewind.model.schedule import CronInterval
from tradewind.model.slas import SlaRecord
from tradewind.model.spec import DagSpec, DeadlineSpec, TaskSpec
from tradewind.operations.upkeep import cleaning
from tradewind.scheduler.shards import MainShard
from tradewind.scheduler.storage import Transaction
from tradewind.store import backfills, inbox, leading, runs, tables
from tradewind.store.retention import old_runs

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def clean(past, before=100, audit=None, rest=lambda _: None, **options):
    request = cleaning.Request(before and day(before), audit and day(audit), **options)
    return cleaning.clean(past.database, request, rest).deleted


def post(past, message):
    past.database.transact(lambda connection: inbox.post(connection, "main", [(message, None)]))


def add_backfill(past, first, last, **fields):
    span = {"from_date": day(first), "to_date": day(last), "size": 1, "max_active_runs": 1}
    record = BackfillRecord(dag_id="d", created_by="me", created_at=day(0), **span, **fields)
    times = dict.fromkeys(["logical_date", "data_interval_end", "run_after"], day(first))
    dates = [BackfillDate(position=0, **times)]
    return past.database.transact(lambda connection: backfills.add(connection, record, dates))


def test_the_manual_says_what_bounds_each_table():
    text = (Path(__file__).parents[2] / "docs/upkeep.md").read_text()
    named = re.findall(r"`(tw_\w+)`", "".join(re.findall(r"^\| `tw_[^|]*", text, re.M)))
    assert sorted(named) == sorted(tables.metadata.tables)


def test_every_table_that_names_a_run_is_cleaned_with_it():
    apart = {tables.inbox, tables.delivery, tables.backfill_date}
    naming = {table for table in tables.metadata.tables.values() if "run" in table.c}
    assert naming - apart == set(leading.PARTS_OF_A_RUN)


def test_old_runs_go_with_all_their_rows_however_many(past, monkeypatch):
    monkeypatch.setattr(old_runs, "_READ_AT_ONCE", 2)
    monkeypatch.setattr(old_runs, "_DELETED_AT_ONCE", 2)
    past.parse()
    past.run(1, tasks=[f"t{n}" for n in range(250)])
    kept = [past.run(number).id for number in (2, 3, 4, 5, 101)][-2:]
    past.run(6, shard="test 1")

    assert clean(past, is_dry_run=True)["runs"] == 5
    assert len(past.days()) == 7 and not past.values(tables.audit.c.action)
    assert clean(past)["runs"] == 5

    assert past.days() == [5, 101]
    for table in (tables.task, tables.attempt, tables.xcom):
        assert past.values(table.c.run) == kept
    assert past.values(tables.horizon.c.logical_date) == [day(4)]
    assert not any(clean(past).values())
    assert past.values(tables.audit.c.action) == ["clean_database"]


@on_sqlite
def test_what_each_later_run_looks_back_at_stays(past):
    past.parse()
    past.run(1)
    past.run(2)  # the last success before day 6
    past.run(3, "failed")
    past.run(4, "failed")  # its scheduled predecessor
    past.run(5, "failed", run_type="manual")  # its predecessor
    past.run(6, "running")
    past.run(7)
    past.run(8)  # the last success of all
    past.run(9, "failed")
    past.run(10, "failed")
    for number in (11, 12):
        past.run(number, run_type="manual", logical_date=None)

    clean(past)

    assert past.days() == [2, 4, 5, 6, 8, 10, 12]


@on_sqlite
def test_a_run_that_keeps_its_date_from_being_run_again_stays(past):
    past.parse(schedule=CronInterval("0 0 * * *"))
    with past.database.write() as connection:
        connection.execute(tables.dag.update().values(last_interval_start=day(7)))
    for number in range(1, 11):
        past.run(number)
    add_backfill(past, 3, 4)

    clean(past)

    assert past.days() == [2, 3, 4, 7, 8, 9, 10]


@on_sqlite
@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"tasks": [TaskSpec(task_id="t", sla=60)]}, 10),
        ({"deadlines": (DeadlineSpec("a b", "AVERAGE_RUNTIME", 0, max_runs=12),)}, 12),
    ],
)
def test_the_successes_that_forecasts_read_stay(past, options, kept):
    past.parse(**options)
    for number in range(15):
        past.run(number)
    clean(past)
    assert len(past.days()) == kept


def test_a_run_stays_while_it_has_an_order_a_callback_or_a_watch(past):
    past.parse()
    made = [past.run(number) for number in range(11)]
    post(past, ClearRun("d", "day2"))
    past.write(attempts=[past.attempt(made[5].id, kind="callback", state="running")])
    past.insert(tables.sla_watch, {"dag_id": "d", "run_id": "day8", "body": b""})

    clean(past)

    assert past.days() == [1, 2, 4, 5, 7, 8, 10]


def test_a_run_that_is_cleared_after_it_was_chosen_stays_with_its_predecessor(past, monkeypatch):
    past.parse()
    for number in range(6):
        past.run(number)
    choices = old_runs._choices

    def clearing_meanwhile(*arguments):
        for choice in choices(*arguments):
            with past.database.write() as connection:
                this = tables.run.update().filter_by(run_id="day2")
                connection.execute(this.values(state="queued", end_date=None))
            yield choice

    monkeypatch.setattr(old_runs, "_choices", clearing_meanwhile)
    clean(past)

    assert past.days() == [1, 2, 5]


@on_servers
def test_a_run_that_the_leader_has_read_for_a_repair_stays(past, caplog):
    past.parse()
    for number in range(3):
        past.run(number)

    with past.database.write() as connection:
        Transaction(connection, MainShard())._to_repair("d", run_id="day0")
        clean(past)
        assert runs.named(connection, "d", "day0")

    assert "left for the next cleaning" in caplog.text


@on_sqlite
def test_a_cleaning_that_is_cut_off_leaves_no_half_run_and_the_next_ends_it(past):
    past.parse()
    past.run(1, tasks=[f"t{n}" for n in range(150)])
    last = past.run(2)

    def stop_midway(_seconds):
        if len(past.values(tables.xcom.c.run)) < 151:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        clean(past, rest=stop_midway)
    assert past.days() == [2] and len(past.values(tables.task.c.run)) == 151

    clean(past)
    assert past.values(tables.task.c.run) == [last.id] and not past.values(tables.remnant.c.id)


def test_asset_events_stay_while_they_wait_have_a_run_or_are_the_latest(past):
    past.parse(assets=(AssetSpec("a", "s3://a", "asset", "{}"),))
    gone, kept = past.run(1), past.run(2)
    same = {"name": "a", "asset_group": "asset", "asset_extra": "{}", "extra": "{}"}
    kinds = [("s3://a", None)] * 6 + [("s3://one", "alias"), ("s3://two", "alias")]
    events = [
        AssetEventRecord(id=n, at=day(n), uri=uri, alias=alias, **same)
        for n, (uri, alias) in enumerate(kinds, start=1)
    ]
    past.write(asset_events=events)
    takers = {2: None, 3: gone.id, 4: kept.id, 5: 999}
    past.insert(
        tables.delivery, *({"event": k, "dag_id": "d", "run": v} for k, v in takers.items())
    )

    clean(past)

    assert past.values(tables.asset_event.c.id) == [2, 4, 6, 8]
    assert past.values(tables.delivery.c.event) == [2, 4]


def test_misses_and_backfills_go_after_their_runs(past):
    past.parse()
    old, used = (add_backfill(past, n, n, state="completed", ended_at=day(n)) for n in (1, 2))
    past.run(1, backfill=old)
    past.run(2, backfill=used)
    told, telling = (past.attempt(0, kind="callback", state=each) for each in ("ended", "running"))
    times = dict.fromkeys(["deadline", "at", "logical_date", "data_interval_end"], day(1))
    same = {"dag_id": "d", "subject": "t", "is_warning": False, "cause": "", "run_after": day(1)}
    callbacks = {"day1": None, "day2": None, "told": told.id, "telling": telling.id}
    misses = [
        SlaRecord(id=n, run_id=name, attempt=attempt, **times, **same)
        for n, (name, attempt) in enumerate(callbacks.items(), start=1)
    ]
    past.write(slas=misses, attempts=[told, telling])

    clean(past)

    assert past.values(tables.sla.c.run_id) == ["day2", "telling"]
    assert told.id not in past.values(tables.attempt.c.id)
    assert (
        past.values(tables.backfill.c.id) == past.values(tables.backfill_date.c.backfill) == [used]
    )


def test_what_a_dag_once_was_goes_when_no_run_has_been_that(past):
    def at(commit):
        return Provenance("bundle", "d.py", commit)

    for number in range(5):
        name = f"c{number}"
        past.parse(tasks=[name], at=10 * number, source=name.encode(), provenance=at(name))
        past.write(revisions={name: DagSpec(dag_id="d", provenance=at(name))})
    past.run(11, tasks=["c1"], bundle_version="c1")
    past.run(21, tasks=["c2"], bundle_version="c2")

    post(past, DagChanged("d"))  # so the leader may still be at any of them
    assert clean(past)["DAGs at former commits"] == 0
    past.database.transact(lambda connection: connection.execute(tables.inbox.delete()))
    clean(past)
    past.parse("other", source=b"a file")
    past.parse("other", source=b"any edit")

    assert past.values(tables.dag_version.c.number) == [1, 1, 3, 5]
    assert past.values(tables.revision.c.bundle_version) == ["c2", "c4"]
    assert past.values(tables.dag_task.c.task_id) == ["c2", "c4", "t"]
    assert past.values(tables.source.c.content) == [b"any edit", b"c0", b"c2", b"c4"]


def test_the_audit_log_has_a_time_of_its_own(past):
    entry = {"author": "me", "via": "cli", "details": ""}
    past.insert(tables.audit, *(entry | {"at": day(n), "action": f"day{n}"} for n in (1, 60)))

    assert not any(clean(past).values())
    assert clean(past, before=None, audit=50) == {"audit entries": 1}
    assert past.values(tables.audit.c.action) == ["clean_database", "day60"]


@on_sqlite
def test_an_unreadable_dag_holds_up_no_other(past, caplog):
    for number, dag_id in enumerate("aabb"):
        past.parse(dag_id)
        past.run(number, dag_id=dag_id)
    with past.database.write() as connection:
        connection.execute(sa.update(tables.dag).filter_by(dag_id="a").values(spec=b"?"))

    clean(past)

    assert past.days() == [0, 1, 3] and "DAG a is not cleaned" in caplog.text


@on_sqlite
def test_a_database_that_a_later_release_has_migrated_meanwhile_is_not_cleaned(past):
    with past.database.write() as connection:
        connection.exec_driver_sql("UPDATE tw_schema SET version_num = '9999'")
    with pytest.raises(TradewindError, match="later release"):
        clean(past)


@on_sqlite
def test_only_our_own_old_logs_in_the_log_folder_are_deleted(past, tmp_path):
    ours = "plain\n" + line(0, logging.INFO, "task", "Done")
    airflows = "[2020-01-21T00:00:00.000+0000] {taskinstance.py:1} INFO - Done"

    def log(name, written=20, text=ours):
        (path := tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (day(written).timestamp(),) * 2)
        return path

    past.parse(at=10)
    past.run(1, log_template="{dag_id}/{task_id}/{execution_date}/{try_number}.log")
    past.run(2, log_template="../outside/{try_number}.log")
    for number in (3, 4, 5, 6):
        past.run(number)
    gone = [
        log(f"d/t/{day(1).isoformat()}/1.log", written=1),
        log("dag_id=d/run_id=day3/task_id=t/map_index=2/attempt=1.log", written=3),
        log("dag_id=d/run_id=day3/callback.log"),
        log("dag_id=d/run_id=deleted/task_id=t/attempt=1.log"),
    ]
    kept = [
        log("../outside/1.log"),
        log("../outside/task_id=t/attempt=1.log"),
        log("dag_id=d/run_id=day4/task_id=t/notes.txt"),
        log("dag_id=d/run_id=day4/task_id=t/attempt=2.log", written=200),
        log("dag_id=d/run_id=day6/task_id=t/attempt=1.log"),
        log("dag_id=d/run_id=earlier/task_id=t/attempt=1.log", written=5),
        log("dag_id=d/run_id=airflows/task_id=t/attempt=1.log", text=airflows),
        log("dag_id=unknown/run_id=r/task_id=t/attempt=1.log"),
    ]
    (tmp_path / "logs/dag_id=d/run_id=day5").symlink_to(tmp_path / "outside")

    assert clean(past, is_dry_run=True)["log files"] == 4 and all(map(Path.exists, gone))
    assert clean(past)["bytes of logs"] == 4 * len(ours)

    assert all(map(Path.exists, kept)) and not any(path.parent.exists() for path in gone)

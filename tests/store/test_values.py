"""What is stored comes back the same, on every kind of database."""

import time
from datetime import datetime, timedelta, timezone
from functools import partial
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from cryptography.fernet import Fernet

import tradewind
from tradewind.core.changes import Changes
from tradewind.model.records import RunRecord
from tradewind.protocol.runtime import use_runtime
from tradewind.store import leading, requests, runs, tables, variables
from tradewind.store.clock import clock
from tradewind.store.variables import Variable


def test_names_that_differ_only_in_case_accents_or_spaces_are_different_names(database):
    keys = ["key", "KEY", "kéy", "key ", "🙂", "🙃", "a\\b'%_", "🙂" * 250]
    with database.write() as connection:
        for key in keys:
            variables.put(connection, Variable(key, key.encode()))
    with database.read() as connection:
        assert [variables.get(connection, key).decode() for key in keys] == keys


def test_long_text_and_any_bytes_come_back_whole(database):
    stored = Variable("k", bytes(range(256)) * 70_000, "é" * 70_000)
    database.transact(lambda connection: variables.put(connection, stored))
    with database.read() as connection:
        assert variables.every(connection) == [stored]


def test_a_write_that_changes_nothing_still_counts_its_row(database):
    with database.write() as connection:
        variables.put(connection, Variable("k", b"same"))
        assert connection.execute(tables.variable.update().values(value=b"same")).rowcount == 1


@pytest.mark.parametrize("year", [1900, 2024, 9000])
def test_a_time_keeps_its_instant_to_the_microsecond(database, year):
    moment = datetime(year, 3, 5, 1, 2, 3, 456789, timezone(timedelta(hours=-7)))
    run = RunRecord(id=2**60, dag_id="d", run_id="r", run_type="manual", run_after=moment)
    with database.write() as connection:
        leading.write(connection, "main", Changes(new_runs={run.id: run}))
        assert runs.named(connection, "d", "r").run_after == moment


def test_the_clock_is_not_moved_by_the_servers_zone(database):
    with database.read() as connection:
        before, read, after = (
            time.time(),
            connection.scalar(sa.select(clock(database.kind))),
            time.time(),
        )
    assert before - 0.01 < read < after + 0.01


def test_updating_a_variable_keeps_its_description_and_setting_it_does_not(database, monkeypatch):
    monkeypatch.setenv("TRADEWIND__CORE__FERNET_KEY", Fernet.generate_key().decode())

    def description():
        with database.read() as connection:
            return variables.find(connection, "limit").description

    with use_runtime(SimpleNamespace(ask=partial(requests.answer, database))):
        tradewind.Variable.set("limit", 1, description="Rows a day")
        tradewind.Variable.update("limit", 2)
        assert (tradewind.Variable.get("limit"), description()) == ("2", "Rows a day")
        tradewind.Variable.set("limit", 3)
        assert description() is None

"""Rehearsals, waves, and imports that are refused or cut off."""

import json
import pickle
from datetime import UTC, datetime

import pytest
from cryptography.fernet import Fernet
from importing.recordings import KEY
from support.home import Run
from support.waiting import wait_for

from tradewind.store import notes

FIRST_NIGHT = "scheduled__2024-03-06T07:30:00+00:00"


@pytest.fixture
def home(switch_from):
    return switch_from("3.3.2-sqlite")


def set_variable(airflow, value, key=KEY, name="desk"):
    token = Fernet(key).encrypt(value.encode()).decode()
    airflow.sql("DELETE FROM variable WHERE key = :name", name=name)
    airflow.sql("INSERT INTO variable (key, val, is_encrypted) VALUES (:n, :v, 1)", n=name, v=token)


def test_a_wrong_key_or_address_is_refused_before_anything_is_written(home):
    command = "import", "--from", home.airflow.url
    other = Fernet.generate_key().decode()
    assert "no key was given" in home.refusal(*command)
    assert "opens none of them" in home.refusal(*command, f"--fernet-key={other}")
    assert "must be 32 bytes" in home.refusal(*command, "--fernet-key", "secret")
    assert "There is no file" in home.refusal("import", "--from", home.path / "absent.db")
    assert "not a database" in home.refusal("import", "--from", home.dags / "pipelines.py")
    assert not (home.path / "tradewind.db").exists()


def test_a_dry_run_counts_the_same_and_stores_none_of_it(home):
    before = (home.path / "airflow.db").read_bytes()
    dry = home.take_over("--dry-run")
    assert (home.outcomes(), home.unpaused(), home.rows("variables", "list")) == ({}, set(), [])

    assert home.take_over()["imported"] == dry["imported"]
    assert dry["imported"]["runs"] == home.airflow.sql("SELECT COUNT(*) FROM dag_run")[0][0]
    assert (home.path / "airflow.db").read_bytes() == before


def test_while_airflow_is_at_work_only_what_is_paused_there_is_handed_over(home):
    home.airflow.sql("UPDATE job SET latest_heartbeat = :now", now=f"{datetime.now(UTC):%F %T}")
    home.airflow.sql("UPDATE dag SET is_paused = 1 WHERE dag_id = 'halfway'")
    home.start()

    report = home.take_over()
    assert home.unpaused() == set()
    assert "nightly" in report["warnings"].about("Airflow may still run them")
    assert report["left_out"].about("still Airflow's to finish") == ["interrupted by_hand"]

    home.call("dags", "unpause", "halfway", "--yes")
    assert Run(home, "halfway", "by_hand").await_end() == "success"

    home.airflow.sql("UPDATE job SET state = 'success'")
    report = home.take_over()
    assert report["imported"]["runs"] == 1
    assert {"halfway", "nightly"} <= home.unpaused()
    assert Run(home, "interrupted", "by_hand").await_end() == "success"
    wait_for(lambda: len(home.runs("nightly")) == 7)
    wait_for(lambda: home.runs("valuation"))

    assert "nightly" in home.take_over()["warnings"].about("both here and in Airflow")
    assert len(home.runs("valuation")) == 1


def test_a_repeat_takes_what_airflow_has_changed_and_keeps_what_was_changed_here(home):
    airflow, night = home.airflow, Run(home, "nightly", FIRST_NIGHT)
    set_variable(airflow, "1", name="watermark")
    home.take_over("--keep-paused")
    assert home.unpaused() == set()

    home.call("variables", "set", "watermark", "ours")
    home.call("dags", "mark", "once", "2024-03-06", "failed", "--yes")
    set_variable(airflow, "2", name="watermark")
    set_variable(airflow, "Basel")
    airflow.sql("UPDATE task_instance SET state = 'skipped' WHERE task_id IN ('flaky', 'count')")
    airflow.sql(
        "INSERT INTO task_instance_note (ti_id, content, created_at, updated_at) SELECT id, "
        "'A holiday', start_date, start_date FROM task_instance WHERE task_id = 'count'"
    )
    report = home.take_over("--keep-paused")

    assert report["imported"]["runs"] == 3
    assert night.states == {"count": "skipped"}
    with home.database.read() as connection:
        assert [*notes.of(connection, [night.tasks["count"].key]).values()] == ["A holiday"]
    assert home.call("variables", "get", "desk").stdout == "Basel\n"
    assert report["left_out"].about("--overwrite") == [
        "Variable watermark",
        "once scheduled__2024-03-06T00:00:00+00:00",
    ]

    assert not home.take_over("--overwrite")["left_out"].about("--overwrite")
    assert home.call("variables", "get", "watermark").stdout == "2\n"
    assert home.runs("once")[0].states == {"flaky": "skipped"}


def test_a_run_that_both_have_worked_on_holds_its_dag(home):
    home.airflow.sql("UPDATE dag SET is_paused = 1")
    home.take_over()
    home.airflow.sql("UPDATE dag SET is_paused = 0")
    home.airflow.sql("UPDATE task_instance SET state = 'success' WHERE task_id = 'hang'")

    assert home.take_over()["warnings"].about("also worked on") == ["interrupted"]
    assert "interrupted" not in home.unpaused()
    assert "interrupted" in home.take_over("--overwrite")["unpaused"]
    assert Run(home, "interrupted", "by_hand").states == {"hang": "success"}


def test_a_repeat_does_not_bring_back_work_that_was_done_here_and_cleaned_away(home):
    home.airflow.sql("UPDATE dag_run SET logical_date = NULL WHERE dag_id = 'interrupted'")
    assert home.take_over()["imported"]["queued asset events"]
    home.sql("DELETE FROM tw_delivery")
    home.sql("DELETE FROM tw_run WHERE dag_id = 'interrupted'")
    home.call("db", "clean", "--clean-before-timestamp", "now", "--dag-ids", "nightly", "--yes")
    home.airflow.sql("UPDATE dag_run SET state = 'queued' WHERE run_id = :id", id=FIRST_NIGHT)

    report = home.take_over()

    assert report["left_out"].about("cleaned away") == [
        "interrupted by_hand",
        f"nightly {FIRST_NIGHT}",
    ]
    assert not home.sql("SELECT * FROM tw_delivery")

    home.call("dags", "delete", "valuation", "--yes")
    assert home.take_over("--overwrite")["imported"]["queued asset events"]
    assert home.runs("interrupted")


def test_an_import_that_is_cut_off_starts_nothing_wrongly_and_is_resumed(home):
    home.configure("core", dags_are_paused_at_creation=False)
    home.call("db", "migrate")
    home.sql(
        "CREATE TRIGGER full BEFORE INSERT ON tw_attempt WHEN NEW.task_id = 'count' AND EXISTS "
        "(SELECT 1 FROM tw_attempt WHERE task_id = 'count') BEGIN SELECT abs(1 << 63); END"
    )
    assert "overflow" in home.refusal("import", "--from", home.airflow.url, "--fernet-key", KEY)
    assert [run.states for run in home.runs("nightly")] == [{"count": "success"}]
    assert home.unpaused() == set()

    home.sql("DROP TRIGGER full")
    assert {"nightly", "once"} <= set(home.take_over()["unpaused"])
    assert len(home.outcomes()) == home.airflow.sql("SELECT COUNT(*) FROM dag_run")[0][0]


def test_a_dag_that_would_run_other_days_than_airflow_planned_stays_paused(home):
    home.configure("core", airflow_rules=2)
    home.airflow.sql("UPDATE dag SET is_paused = 0")
    assert home.take_over()["warnings"].about("Airflow has planned") == ["paused"]
    assert "paused" not in home.unpaused()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_what_is_left_out_is_named_and_no_pickle_is_run(switch_from):
    home = switch_from("2.11.2-postgresql")
    airflow, trap = home.airflow, pickle.dumps(Trap(home.path / "sprung"))
    airflow.sql("UPDATE xcom SET value = :trap WHERE key = 'digits'", trap=trap)
    airflow.sql("UPDATE xcom SET value = 'not JSON' WHERE key = 'pair'")
    airflow.sql("UPDATE dag_run SET conf = :trap WHERE dag_id = 'once'", trap=trap)
    airflow.sql("UPDATE dag_run SET conf = :t, state = 'queued' WHERE dag_id = 'trades'", t=trap)
    airflow.sql("UPDATE dag_run SET run_type = 'backfill' WHERE dag_id = 'interrupted'")
    airflow.sql("UPDATE dag SET dag_id = 'elsewhere' WHERE dag_id = 'paused'")
    token = Fernet(Fernet.generate_key()).encrypt(b"old").decode()
    airflow.sql(
        "INSERT INTO variable (id, key, val, is_encrypted) VALUES (9, 'old', :v, true)", v=token
    )

    airflow.url = airflow.as_reader(but="ab_user")
    airflow.url += "?options=-cDateStyle%3DGerman"

    left_out, warnings = map(home.take_over().get, ("left_out", "warnings"))

    assert not (home.path / "sprung").exists()
    assert left_out.about("pickled") == ["halfway by_hand push digits"]
    assert left_out.about("not JSON") == ["halfway by_hand push pair"]
    assert len(warnings.about("an unfinished run now lacks")) == 2
    assert left_out.about("Confs") == ["once scheduled__2024-03-06T00:00:00+00:00"]
    assert left_out.about("conf cannot be read") == ["trades scheduled__2024-03-06T00:00:00+00:00"]
    assert left_out.about("of backfills") == ["interrupted by_hand"]
    assert left_out.about("not here") == ["elsewhere"]
    assert left_out.about("another key") == ["Variable old"]
    assert json.loads(home.runs("once")[0].record.conf) == {}
    words = home.call("import", "--from", airflow.url, "--fernet-key", KEY).stdout
    assert "Left out:" in words and "elsewhere" in words

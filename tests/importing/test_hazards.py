"""What would repeat a day, lose one or raise an alarm, if it were taken as it comes."""

import pytest
from importing.recordings import KEY
from support.home import Run

from tradewind.store import assets

PIPELINES = """
    from airflow.models import Variable
    from airflow.sdk import AssetAlias
    from airflow.timetables.interval import DeltaDataIntervalTimetable

    def make(name, task_id="work", schedule=None, **options):
        with DAG(name, schedule=schedule, start_date=datetime(2024, 3, 6), **options):
            EmptyOperator(task_id=task_id)

    if Variable.get("desk", None):
        make("once")
    make("interrupted", "hang", dagrun_timeout=timedelta(hours=1))
    make("every_31_hours", schedule=DeltaDataIntervalTimetable(timedelta(hours=31)), catchup=True)
    make("valuation", schedule=[AssetAlias("feeds")])
    for name in ("blocked", "halfway", "prices", "trades"):
        make(name)
"""


@pytest.fixture
def home(switch_from):
    made = switch_from("3.3.2-sqlite")
    made.configure("core", dags_are_paused_at_creation=False)
    made.write(PIPELINES, "pipelines.py")
    return made


def aliases_heard(home):
    with home.database.read() as connection:
        keys = assets.heard(connection, "valuation").keys
    return [key.value for key in keys if key.by == "alias"]


def test_a_rehearsal_and_a_cut_over_among_hazards(home):
    for statement in (
        "UPDATE dag_run SET start_date = '2024-03-08 06:00:00' WHERE dag_id = 'interrupted'",
        "UPDATE dag_run SET run_type = 'backfill' WHERE dag_id = 'trades'",
        "UPDATE dag SET is_stale = 1 WHERE dag_id = 'prices'",
        "UPDATE dag SET next_dagrun_data_interval_start = '2024-03-09 00:00:00', "
        "next_dagrun_data_interval_end = '2024-03-09 00:00:00' WHERE dag_id = 'every_31_hours'",
        "UPDATE dag SET is_paused = 1 WHERE dag_id = 'valuation'",
        "CREATE TABLE asset_alias AS SELECT 1 AS id, 'feeds' AS name UNION SELECT 2, 'another'",
        "CREATE TABLE asset_alias_asset_event AS "
        "SELECT a.id AS alias_id, e.id AS event_id FROM asset_alias a, asset_event e",
    ):
        home.airflow.sql(statement)
    home.write("import absent", "late.py")
    assert "once" not in home.unpaused()  # which is parsed, then, before its Variable is here

    report = home.take_over("--keep-paused")

    assert report["left_out"].about("not here") == ["nightly", "paused"]
    assert report["warnings"].about("is a backfill's") == ["trades"]
    assert aliases_heard(home) == ["feeds"]

    home.write("d = DAG('nightly', schedule='@daily', start_date=datetime(2024, 3, 6))", "late.py")
    assert home.unpaused() == set()
    home.call("dags", "pause", "halfway")
    home.airflow.sql("DELETE FROM asset_dag_run_queue")

    report = home.take_over()

    assert report["warnings"].about("paused or deleted here") == ["halfway"]
    assert report["warnings"].about("no working file") == ["prices"]
    assert report["warnings"].about("Airflow has planned") == ["every_31_hours"]
    assert report["unpaused"] == ["blocked", "interrupted", "nightly", "once", "trades"]
    assert aliases_heard(home) == []
    assert report["warnings"].about("past their dagrun_timeout") == ["interrupted by_hand"]
    stuck = Run(home, "interrupted", "by_hand")
    assert (stuck.record.state, stuck.states) == ("failed", {"hang": "skipped"})


def test_an_import_that_has_lost_its_turn_to_another_hands_nothing_over(home):
    steal = f"""
        import sqlite3
        with sqlite3.connect({str(home.path / "tradewind.db")!r}) as file:
            file.execute("DELETE FROM tw_lease WHERE name = 'import'")
        dag = DAG("once", schedule=None)
    """
    home.write(steal, "pipelines.py")
    said = home.refusal("import", "--from", home.airflow.url, "--fernet-key", KEY)
    assert "Another import has begun" in said
    assert home.sql("SELECT is_paused, pinned_rules FROM tw_dag") == [(True, None)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_odd_rows_hurt_only_themselves(switch_from, database_url):
    home = switch_from("3.3.2-sqlite", database_url)
    home.write("a, b = DAG('once', schedule=None), DAG('halfway', schedule=None)", "pipelines.py")
    odd = {"odd": "a\0b", "long": "x" * 300, "deep": "[" * 700 + "]" * 700}
    for statement in (
        "UPDATE task_instance SET queue = :odd, pool = :odd, operator = :odd, hostname = :odd",
        "UPDATE task_instance SET task_id = :odd || :long WHERE task_id = 'flaky'",
        "UPDATE xcom SET value = :deep WHERE key = 'digits'",
        "ALTER TABLE dag_run RENAME TO strict",
        "CREATE TABLE dag_run (id, dag_id, run_id, run_type, state, triggering_user_name, "
        "logical_date TIMESTAMP, run_after TIMESTAMP)",
        "INSERT INTO dag_run SELECT id, dag_id, run_id, run_type, state, :odd, logical_date, "
        "run_after FROM strict",
        "INSERT INTO dag_run SELECT 1000, dag_id, 'twin', run_type, state, NULL, logical_date, "
        "run_after FROM strict WHERE dag_id = 'once'",
    ):
        home.airflow.sql(statement, **odd)

    left_out = home.take_over()["left_out"]

    assert left_out.about("same id or date") == ["once twin"]
    assert left_out.about("not JSON") == ["halfway by_hand push digits"]
    assert [[*run.states.values()] for run in home.runs("once")] == [["success"]]

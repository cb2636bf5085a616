"""`db clean` and the retention settings, in a whole installation."""

import pytest
from support.past import Past
from support.waiting import wait_for

from tradewind.store import tables


def test_an_installation_cleans_itself_while_it_works_and_its_past_still_counts(home):
    home.write("""
        with DAG("d"):
            BashOperator(task_id="steady", bash_command="true")
            BashOperator(task_id="t", bash_command=f"echo {datetime.now()}", depends_on_past=True)
    """)
    home.call("db", "migrate")
    past = Past(home.database)
    for number in range(5):
        past.run(number, "failed" if number == 4 else "success", conf=b"{}")
    home.configure("database", retention_days=30)
    home.configure("dag_processor", min_file_process_interval=1)
    standalone = home.start()

    standalone.await_line(r"Cleaned away history .*\(runs: 3")
    assert past.days() == [3, 4]
    run = home.trigger("d", "--logical-date", "2020-02-01")
    run.await_state("t", None)
    assert "day4" in home.call("why", "d", run.run_id, "t").stdout
    home.call("dags", "mark", "d", "day4", "success", "--yes")
    assert run.await_end() == "success"

    home.call("db", "clean", "--clean-before-timestamp", "2021-01-01", "--yes")
    assert [each.run_id for each in home.runs()] == ["day4", run.run_id]
    assert past.values(tables.dag_version.c.number) == [1]
    standalone.await_line("bash_command of task 't' changes at every parse")
    assert wait_for(lambda: home.health()["status"] == "healthy")
    assert standalone.stop() == 0


def test_the_command_keeps_to_the_dags_that_it_is_given_and_a_backfill_is_warned(sqlite_home):
    home = sqlite_home
    home.write('dag = DAG("a", schedule="@daily", start_date=datetime(2020, 1, 1))')
    home.call("dags", "reserialize")
    home.sql("UPDATE tw_dag SET last_interval_start = '2021-01-01 00:00:00.000000'")
    past = Past(home.database)
    for number, dag_id in enumerate("aabb"):
        past.run(number, dag_id=dag_id)
    clean = "db", "clean", "--clean-before-timestamp", "2021-01-01"

    assert "add --yes" in home.call(*clean, status=1).stderr
    assert "no DAG 'zzz'" in home.refusal(*clean, "--dag-ids", "a,zzz")
    assert {"what": "runs", "count": 2} in home.rows(*clean, "--dry-run")
    assert {"what": "runs", "count": 1} in home.rows(*clean, "--exclude-dag-ids", "b", "-y")

    assert past.days() == [1, 2, 3]
    dates = "--from-date", "2020-01-01", "--to-date", "2020-01-02"
    planned = home.call("backfill", "create", "--dag-id", "a", *dates, "--dry-run")
    assert "have been cleaned away" in planned.stderr and "perhaps again" in planned.stdout


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ((), "Say what to delete"),
        (("--clean-before-timestamp", "2999-01-01"), "is in the future"),
        (("--clean-before-timestamp", "2020-01-01", "-t", "xcom"), "--tables is not supported"),
        (("--clean-before-timestamp", "2020-01-01", "--dag-ids", ""), "names no DAG"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(sqlite_home, flags, says):
    assert says in sqlite_home.refusal("db", "clean", "--yes", *flags)

"""`dags preview`, `next-execution` and `show`."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from support.waiting import wait_for

COLUMNS = ["logical_date", "data_interval_start", "data_interval_end", "run_after", "run_id"]
NOW = "--now", "2020-04-10T00:05:21Z"
NIGHTLY = """
    from airflow import DAG
    with DAG("d", schedule="0 2 * * *", start_date=datetime(2020, 4, 6), max_active_runs=2):
        EmptyOperator(task_id="t")
"""


def days(rows):
    return [row["logical_date"][5:10] for row in rows]


def test_a_schedule_is_previewed_without_a_dag_or_a_database(home):
    home.configure("database", sql_alchemy_conn="nonsense://")
    options = "--schedule", "0 2 * * 4,5,6", "--rules", 2, "--after", "2020-04-03 02:00", *NOW
    done = home.call("dags", "preview", *options, "-n", 2, "-o", "json")

    first, second = json.loads(done.stdout)
    assert first == {
        "logical_date": "2020-04-04T02:00:00+00:00",
        "data_interval_start": "2020-04-04T02:00:00+00:00",
        "data_interval_end": "2020-04-09T02:00:00+00:00",
        "run_after": "2020-04-09T02:00:00+00:00",
        "run_id": "scheduled__2020-04-04T02:00:00+00:00",
    }
    assert second["run_after"] == "2020-04-10T02:00:00+00:00"
    assert "only on Thursday, Friday, and Saturday" in done.stderr
    assert "1 run is due at once." in done.stderr


def test_the_table_has_local_times_and_notes_on_the_clock(home):
    options = "--schedule", "30 2 * * *", "--timezone", "europe/paris", "--now", "30 March 2024"
    done = home.call("dags", "preview", *options, "-n", 2)

    assert "Sat 2024-03-30 02:30 CET" in done.stdout
    assert "Sun 2024-03-31 03:30 CEST" in done.stdout
    assert "in 2 hours 30 minutes" in done.stdout
    assert "There is no 02:30, so the schedule fires at 03:30." in done.stderr


@pytest.mark.parametrize(
    ("schedule", "second"),
    [
        ("@weekly", "2024-01-14T00:00"),
        ("1 Day, 6h", "2024-01-02T06:00"),
        ("timedelta(hours=1, minutes=30)", "2024-01-01T01:30"),
        ("3 months", "2024-04-01T00:00"),
    ],
)
def test_presets_and_periods_can_be_tried(home, schedule, second):
    rows = home.rows("dags", "preview", "--schedule", schedule, "--now", "2024-01-01")
    assert rows[1]["run_after"].startswith(second)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ([], "Name a DAG"),
        (["--schedule", "@dayly"], "Did you mean '@daily'?"),
        (["--schedule", "0m"], "does not move time forward"),
        (["--schedule", "2 fortnights"], "not a period"),
        (["--schedule", "1," * 1000], "more than 500 characters"),
        (["--schedule", "1h", "-n", 10**9], "1 to 1,000 runs"),
        (["--schedule", "1h", "--timezone", "Europe/Pari"], "Did you mean 'Europe/Paris'?"),
        (["--schedule", "1d", "--rules", 2, "--after", "9999-12-31"], "years 1 to 9999"),
        (["d", "--rules", 3], "Give the schedule too"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_preview_that_cannot_be_made_says_why(home, options, says):
    home.write(NIGHTLY)
    assert says in home.refusal("dags", "preview", *options)


def test_it_says_what_is_due_and_what_is_passed_over_and_that_the_dag_is_paused(home):
    home.write(NIGHTLY)
    home.call("dags", "pause", "d")
    home.trigger("d", "-l", "2020-04-07T02:00", "-r", "by_hand")
    done = home.call("dags", "preview", "d", *NOW, "-n", 3, "-o", "json")

    assert days(json.loads(done.stdout)) == ["04-06", "04-08", "04-09"]
    assert "2, guessed from the DAG's import" in done.stderr
    assert "2 runs are due at once." in done.stderr
    assert "Tue 2020-04-07 02:00 is passed over: run by_hand has it." in done.stderr
    assert "starts no run until: tradewind dags unpause d" in done.stderr
    today = home.call("dags", "preview", "d").stderr
    assert "More than 1,000 runs are due at once. max_active_runs lets 2 go at a time." in today


def test_an_edit_is_previewed_and_changes_nothing(home):
    home.write(NIGHTLY)
    command = "dags", "preview", "d", *NOW, "-n", 2

    hourly = home.call(*command, "--after", "2020-04-08T02:00", "--schedule", "@hourly")
    assert "22 runs are due at once." in hourly.stderr
    assert days(home.rows(*command, "--no-catchup")) == ["04-08", "04-09"]
    assert days(home.rows(*command)) == ["04-06", "04-07"]


def test_a_users_timetable_is_previewed_up_to_its_error(home):
    home.write("""
        from airflow.timetables.base import DagRunInfo, Timetable

        class Weeks(Timetable):
            def next_dagrun_info(self, *, last_automated_data_interval, restriction):
                last = last_automated_data_interval
                start = last.end if last else restriction.earliest
                assert start.month == 1, "only January is known"
                return DagRunInfo.interval(start, start + timedelta(weeks=1))

            def generate_run_id(self, *, data_interval, **others):
                return f"week_of_{data_interval.start.day}"

        dag = DAG("d", schedule=Weeks(), start_date=datetime(2090, 1, 1))
    """)
    done = home.call("dags", "preview", "d", "--after", "2090-01-15", "-o", "json")

    assert [row["run_id"] for row in json.loads(done.stdout)] == ["week_of_22", "week_of_29"]
    assert "only January is known" in done.stderr


def test_a_real_scheduler_makes_the_runs_that_were_previewed(home):
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=4)
    home.write(f"""
        start = datetime.fromisoformat("{start}")
        with DAG("d", schedule=timedelta(seconds=2), start_date=start, airflow_rules=2,
                 end_date=start + timedelta(seconds=8)):
            EmptyOperator(task_id="t")
    """)
    home.trigger("d", "-l", start + timedelta(seconds=2), "-r", "by_hand")
    previewed = home.rows("dags", "preview", "d", "-n", 9)
    assert len(previewed) == 4

    home.start()
    wait_for(lambda: len(home.runs()) == 5)
    made = [run for run in home.rows("dags", "list-runs", "d") if run["run_id"] != "by_hand"]
    assert [{name: run[name] for name in COLUMNS} for run in reversed(made)] == previewed
    assert home.rows("dags", "preview", "d") == []
    assert home.rows("dags", "preview", "d", "--after", start) == previewed[1:]


def test_next_execution_prints_dates_and_then_none(home):
    path = home.write(NIGHTLY.replace("max_active_runs=2", "end_date=datetime(2020, 4, 8)"))
    command = "dags", "next-execution", "d"

    assert home.call(*command, "-S", path).stdout == "2020-04-06T02:00:00+00:00\n"
    assert home.call(*command, "-n", 5, "--field", "run_after").stdout.split() == [
        "2020-04-07T02:00:00+00:00",
        "2020-04-08T02:00:00+00:00",
        "None",
    ]
    assert "data_interval.end" in home.call(*command, "--table").stdout
    assert "which is not in /elsewhere" in home.refusal(*command, "-S", "/elsewhere")


GROUPED = """
    with DAG("my-dag"):
        with TaskGroup("outer"), TaskGroup("inner"):
            load = BashOperator.partial(task_id="load").expand(bash_command=["true"])
        EmptyOperator(task_id="first") >> EmptyOperator(task_id="node") >> load
"""


def test_show_prints_dot_with_groups_as_clusters(home):
    home.write(GROUPED)
    text = home.call("dags", "show", "my-dag").stdout

    assert text.startswith('digraph "my-dag" {\n')
    assert '\tfirst -> "node"\n\t"node" -> "outer.inner.load"\n' in text
    assert "\tsubgraph cluster_outer {\n" in text
    assert '\t\tsubgraph "cluster_outer.inner" {\n' in text
    assert '\t\t\t"outer.inner.load" [label="load [ ]"]\n' in text
    home.env["PATH"] = ""
    home.call("dags", "show", "my-dag", "--save", saved := home.path / "graph.dot")
    assert saved.read_text() == text
    image = home.path / "graph.png"
    assert "Install the graphviz package" in home.refusal("dags", "show", "my-dag", "-s", image)
    assert not image.exists()


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_show_draws_images_with_graphviz(home):
    home.write(GROUPED)
    home.call("dags", "show", "my-dag", "--save", image := home.path / "graph.SVG")

    assert ">inner</text>" in image.read_text()
    assert home.call("dags", "show", "my-dag", "--imgcat").stdout.startswith(
        "\x1b]1337;File=inline=1:iVBOR"
    )
    assert "cannot draw a .doc" in home.refusal("dags", "show", "my-dag", "-s", home.path / "a.doc")

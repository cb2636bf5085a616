"""The commands of Airflow 1.10."""

import shlex

import pytest

from tradewind.cli.spellings import translate


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("test d t 2024-04-09 -dr -tp {}", "tasks test d t 2024-04-09 --dry-run --task-params={}"),
        ("test d t -sd a_b.py --map_index 1", "tasks test d t --map-index 1 --subdir=a_b.py"),
        ("run -fA d t today", "tasks run d t today --force --ignore-all-dependencies"),
        (
            "backfill my_dag -s a --end_date=b -tload_ -m -dr",
            "dags backfill my_dag --start-date=a --end-date=b --task-regex=load_ --mark-success "
            "--dry-run",
        ),
        ("backfill -s list d", "dags backfill d --start-date=list"),
        ("clear d -cdf", "tasks clear d --yes --downstream --only-failed"),
        ("clear d --no_confirm -dx", "tasks clear d --yes --dag-regex"),
        ("trigger_dag d -c {} --run_id a_b", "dags trigger d --conf={} --run-id=a_b"),
        ("list_dag_runs d --no_backfill", "dags list-runs d --no-backfill"),
        ("task_failed_deps d t today", "tasks failed-deps d t today"),
        ("delete_dag d -y", "dags delete d -y"),
        ("pause -- --odd_name", "dags pause -- --odd_name"),
        ("variables -j -g a_b -d 1", "variables get --json --default=1 -- a_b"),
        ("variables --import f.json", "variables import -- f.json"),
        ("pool", "pools list"),
        ("pool -x p", "pools delete -- p"),
        ("upgradedb", "db migrate"),
        ("db init -v", "db migrate -v"),
    ],
)
def test_an_old_spelling_becomes_todays(old, new):
    assert translate(shlex.split(old)) == shlex.split(new)
    assert translate(shlex.split(new)) == shlex.split(new)


@pytest.mark.parametrize(
    "words", ["", "backfill", "backfill -h", "backfill pause 3", "variables", "variables --help"]
)
def test_todays_commands_of_the_same_name_are_left_alone(words):
    assert translate(words.split()) == words.split()


def test_dags_and_tasks_as_on_1_10(home):
    path = home.write("""
        with DAG("d", schedule="@daily", start_date=datetime(2024, 4, 9), airflow_rules=2):
            BashOperator(task_id="t", bash_command="echo {{ params.who }}", params={"who": "all"})
    """)

    def printed(command):
        return home.call(*shlex.split(command)).stdout

    printed("initdb")
    assert "0 0 * * *" in printed("list_dags")
    assert printed(f"list_tasks d -sd {path}") == "t\n"
    assert printed("next_execution d") == "2024-04-09T00:00:00+00:00\n"
    assert printed("show_dag d").startswith("digraph d {")
    assert "echo all" in printed("render d t 2024-04-09")
    assert "echo you" in printed("""test d t 2024-04-09 -dr -tp '{"who": "you"}'""")
    assert "--subdir has no effect" in home.call("pause", "d", "-sd", path).stderr
    printed("trigger_dag d --exec_date 2024-04-09 --run_id by_hand")
    assert "False" in printed("unpause d")
    assert printed("dag_state d 2024-04-09") == "queued\n"
    assert printed("task_state d t 2024-04-09") == "None\n"
    assert "by_hand" in printed("list_dag_runs d --no_backfill --state queued")


def test_variables_and_pools_as_on_1_10(home):
    assert "--json has no effect" in home.call("variables", "-j", "-s", "limit", "-1").stderr
    assert home.call("variables", "-g", "limit").stdout == "-1\n"
    home.call("variables", "-x", "limit")
    assert home.call("variables", "-g", "limit", "-d", "none").stdout == "none\n"
    home.call("pool", "-s", "open", "-1", "No limit")
    assert home.rows("pool", "-g", "open")[0]["slots"] == "-1"
    assert "expected 3 arguments" in home.call("pool", "-s", "open", status=2).stderr
    assert "not allowed with" in home.call("variables", "-g", "a", "-x", "a", status=2).stderr

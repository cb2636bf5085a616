"""DAG files that change, break and vanish under a running system."""

import pytest
from support.waiting import is_alive, wait_for

GOOD = "with DAG('d'): task(lambda: note('{}'), task_id='t')()\n"


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


def errors_of(home):
    return home.rows("dags", "list-import-errors")


@pytest.mark.parametrize(
    ("bad_line", "says"),
    [
        ("raise KeyError('bucket')", "KeyError: 'bucket'"),
        ("sys.exit(2)", "The file exits"),
        ("time.sleep(600)", "took more than 2 s"),
        ("import ctypes; ctypes.string_at(0)", "signal 11"),
        ("def broken(:", "SyntaxError"),
    ],
)
def test_a_file_that_breaks_shows_the_line_and_keeps_its_last_good_version(home, bad_line, says):
    home.configure("core", dagbag_import_timeout=2)
    home.write(GOOD.format("good"))
    standalone = home.start()
    standalone.await_line("Found DAG d")

    path = home.write(GOOD.format("edited") + bad_line)

    (error,) = wait_for(lambda: errors_of(home))
    assert (error["filepath"], error["line"]) == (str(path), "3")
    assert says in error["error"]
    run = home.trigger()
    assert (run.await_end(), home.story()) == ("success", ["good"])
    assert "Running the last good version" in run.log("t")

    home.write(GOOD.format("mended"))
    wait_for(lambda: not errors_of(home))
    home.trigger().await_end()
    assert home.story() == ["good", "mended"]


def test_files_that_hang_hold_up_no_other(home):
    for number in range(3):
        home.write("DAG('slow'); hold('import')", f"a{number}.py")
    home.write(GOOD.format("ran"), "z.py")

    home.start().await_line("Found DAG d")

    hanging = wait_for(lambda: len(home.notes("import")) == 3 and home.notes("import"))
    assert all(is_alive(note["pid"]) for note in hanging)


def test_an_edit_does_not_wait_behind_a_crowd_of_files(sqlite_home):
    home, crowd = sqlite_home, 60
    for number in range(crowd):
        home.write("DAG('slow'); hold('import')", f"a{number}.py")
    standalone = home.start()
    home.await_note("import")

    home.write(GOOD.format("ran"), "z.py")

    standalone.await_line("Found DAG d")
    assert len(home.notes("import")) < crowd


def test_a_folder_that_is_briefly_empty_loses_no_dag(home):
    path = home.write(GOOD.format("ran"))
    standalone = home.start()
    standalone.await_line("Found DAG d")

    away = path.rename(home.path / "away")
    (error,) = wait_for(lambda: errors_of(home))
    assert "missing" in error["error"]
    assert home.trigger().await_end() == "success"

    away.rename(path)
    wait_for(lambda: not errors_of(home))
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["d"]


def test_the_dags_of_a_file_that_stays_away_leave_the_list_but_their_runs_stay(home):
    home.configure("dag_processor", stale_dag_threshold=0)
    path = home.write(GOOD.format("ran"))
    home.start()
    home.trigger().await_end()

    path.unlink()

    wait_for(lambda: not home.rows("dags", "list"))
    assert [row["state"] for row in home.rows("dags", "list-runs", "d")] == ["success"]


def test_a_file_is_not_changed_by_what_another_does_to_a_shared_module(home):
    home.write("ARGS = {'retries': 1}", "shared.py", prelude="")
    source = """
        from shared import ARGS
        {}
        with DAG("{}", default_args=ARGS):
            task(lambda task: note(task.dag_id, retries=task.retries), task_id="t")()
    """
    for name, meddling in {"a": "ARGS['retries'] = 9", "b": "", "c": "ARGS.clear()"}.items():
        home.write(source.format(meddling, name), f"{name}.py")
    home.start()

    for name in "acb":
        home.trigger(name).await_end()

    assert home.rows("tasks", "list", "b")[0]["retries"] == 1
    assert [note["retries"] for note in home.notes()] == [9, 0, 1]


def test_the_next_task_sees_a_changed_file_module_or_variable_at_once(home):
    source = """
        from shared import WORD
        colour = Variable.get("colour", "none")
        with DAG("d"):
            task(lambda: note(f"{} {{WORD}} {{colour}}"), task_id="t")()
    """
    home.write("WORD = 'old'", "shared.py", prelude="")
    home.write(source.format("first"))
    home.start()

    home.trigger().await_end()
    home.call("variables", "set", "colour", "red")
    home.trigger().await_end()
    home.write("WORD = 'newer'", "shared.py", prelude="")
    home.trigger().await_end()
    home.write(source.format("second"))
    home.trigger().await_end()

    assert home.story() == [
        "first old none",
        "first old red",
        "first newer red",
        "second newer red",
    ]


def test_a_dag_built_from_data_files_follows_them_without_waiting_for_the_interval(sqlite_home):
    home = sqlite_home
    home.configure("dag_processor", min_file_process_interval=3600)
    home.write("first", "jobs/a.txt", prelude="")
    home.write("""
        from pathlib import Path
        with DAG("d"):
            for job in Path(__file__).with_name("jobs").glob("*.txt"):
                task(lambda text: note(text), task_id=job.stem)(job.read_text())
    """)
    home.start()
    home.trigger().await_end()

    home.write("edited", "jobs/a.txt", prelude="")
    home.write("added", "jobs/b.txt", prelude="")
    wait_for(lambda: len(home.rows("tasks", "list", "d")) == 2)
    home.trigger().await_end()

    assert sorted(home.story()) == ["added", "edited", "first"]


def test_a_run_under_way_takes_up_the_tasks_of_a_new_version(home):
    source = "with DAG('d'): task(hold)('gate') >> EmptyOperator(task_id='{}')"
    home.write(source.format("old"))
    home.start()
    run = home.trigger()
    home.await_note("gate")

    home.write(source.format("new"))
    run.await_state("old", "removed")
    home.open("gate")

    assert run.await_end() == "success"
    assert run.states == {"hold": "success", "new": "success", "old": "removed"}
    assert home.story() == ["gate"]

"""`db backup` and `db restore`."""

import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support.past import Past

from tradewind.model.errors import TradewindError
from tradewind.model.records import TaskRecord
from tradewind.operations.upkeep import restoring


@pytest.fixture
def home(sqlite_home):
    return sqlite_home


def test_a_backup_of_a_live_installation_is_restored_and_starts_nothing_unasked(home):
    home.write("""
        with DAG("d"):
            PythonOperator(task_id="pay", python_callable=lambda: hold("paying"), retries=1,
                           retry_delay=timedelta(0))
    """)
    standalone, backup = home.start(), home.path / "monday.db"
    run = home.trigger()
    home.await_note("paying")
    assert "fernet.key" in home.call("db", "backup", backup).stderr
    assert backup.stat().st_mode & 0o777 == 0o600
    home.open("paying")
    assert run.await_end() == "success"
    assert "Stop all services" in home.refusal("db", "restore", backup, "--yes")
    standalone.stop()
    assert "Another process has" in home.refusal("db", "restore", backup, "--yes")  # this one
    [(last_epoch,)] = home.sql("SELECT seq FROM sqlite_sequence WHERE name = 'tw_lease'")
    home.database.close()

    done = home.call("db", "restore", backup, "--yes")

    assert done.stdout == "d\n" and "count as failed: 1" in done.stderr
    with closing(sqlite3.connect(next(home.path.glob("replaced-*/tradewind.db")))) as replaced:
        assert replaced.execute("SELECT state FROM tw_run").fetchall() == [("success",)]
    home.start()
    assert "restored from a backup" in run.attempts()[0].error
    assert "paused" in home.call("why", "d", run.run_id, "pay").stdout
    assert home.story() == ["paying"]
    home.call("dags", "unpause", "d")
    assert run.await_end() == "success"
    assert run.attempts()[1].id >> 36 > last_epoch


def test_a_task_that_was_only_offered_at_the_backup_is_taken_back(home):
    home.call("db", "migrate")
    (past := Past(home.database)).parse()
    run = past.run(1, "running", tasks=())
    offered = past.attempt(run.id, state="queued", try_number=1)
    task = TaskRecord(run=run.id, task_id="t", state="queued", try_number=1, attempt=offered.id)
    past.write(new_tasks={task.key: task}, attempts=[offered])
    home.call("db", "backup", backup := home.path / "backup.db")
    home.database.close()

    home.call("db", "restore", backup, "--yes")

    assert home.sql("SELECT * FROM tw_errand") == []
    assert home.sql("SELECT attempt, state FROM tw_task") == [(None, "scheduled")]


def test_what_came_after_the_backup_neither_runs_again_nor_lends_its_id(home):
    home.call("db", "migrate")
    home.call("db", "backup", backup := home.path / "backup.db")
    (past := Past(home.database)).parse(is_paused_upon_creation=False)
    home.sql("INSERT INTO tw_bulletin VALUES (70, 0, '')")
    home.database.close()

    home.call("db", "restore", backup, "--yes")

    past.parse(is_paused_upon_creation=False)
    assert home.sql("SELECT is_paused, paused_by FROM tw_dag") == [(1, "tradewind db restore")]
    assert home.sql("INSERT INTO tw_bulletin VALUES (NULL, 0, '') RETURNING id")[0].id > 70


def test_a_database_that_is_airflows_or_has_moved_is_neither_backed_up_nor_replaced(home):
    (backup := home.path / "backup.db").touch()
    for name in ("dag_run", "task_instance"):
        home.sql(f"CREATE TABLE {name} (id INTEGER)")
    home.database.close()
    commands = ("db", "backup", home.path / "new.db"), ("db", "restore", backup, "--yes")

    assert "has no Tradewind tables" in home.refusal(*commands[0])
    assert "Airflow's own tables" in home.refusal(*commands[1])
    (home.path / "tradewind.db.moved").write_text("It has moved.")
    assert all("It has moved." in home.refusal(*command) for command in commands)


def test_a_backup_that_finds_no_room_says_so_and_leaves_nothing(home):
    home.call("db", "migrate")
    home.sql("CREATE TABLE bulky AS SELECT zeroblob(5e6) AS value")  # more than SQLite caches
    (folder := home.path / "backups").mkdir()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    backup = home.spawn(
        "db", "backup", folder / "b", stderr=subprocess.PIPE, preexec_fn=little_room
    )

    assert "Make room" in backup.communicate()[1] and not [*folder.iterdir()]


def test_a_ruined_database_is_restored_and_a_missing_key_is_named(home):
    backup, file = home.path / "backup.db", home.path / "tradewind.db"
    assert "There is no database" in home.refusal("db", "backup", backup)
    home.call("variables", "set", "rate", "7")
    home.sql("CREATE TABLE healthcheck AS SELECT 1 AS beat")
    home.database.close()
    home.call("db", "backup", backup)
    assert "replaces nothing" in home.refusal("db", "backup", backup)
    file.write_bytes(b"ruined" * 1000)
    key = (home.path / "fernet.key").rename(home.path / "elsewhere")

    assert "has no key" in home.call("db", "restore", backup, "--yes", "--no-pause").stderr

    key.rename(home.path / "fernet.key")
    assert home.call("variables", "get", "rate").stdout == "7\n"
    assert home.sql("SELECT beat FROM healthcheck") == [(1,)]
    assert home.sql("PRAGMA journal_mode") == [("wal",)]


def test_a_backup_that_is_damaged_foreign_or_too_new_replaces_nothing(home):
    home.call("db", "migrate")
    home.call("db", "backup", later := home.path / "later.db")
    (damaged := home.path / "damaged.db").write_bytes(later.read_bytes()[:-9000])
    (empty := home.path / "empty.db").touch()
    with closing(sqlite3.connect(later)) as connection, connection:
        connection.execute("UPDATE tw_schema SET version_num = '9999'")

    for backup, says in {damaged: "damaged", empty: "no backup", later: "later release"}.items():
        refusal = home.refusal("db", "restore", backup, "--yes")
        assert says in refusal and str(backup) in refusal
    assert not [*home.path.glob("replaced-*"), *home.path.glob(".restore-*")]


def test_only_the_owner_of_the_database_restores_it(home, monkeypatch):
    home.call("db", "migrate")
    home.call("db", "backup", backup := home.path / "backup.db")
    monkeypatch.setenv("TRADEWIND_HOME", str(home.path))
    monkeypatch.setattr("os.geteuid", lambda: backup.stat().st_uid + 1)
    with pytest.raises(TradewindError, match="Restore it as that user"):
        restoring.restore(backup, pauses=True, confirm=print)

"""Sessions in the tasks, callbacks and files of a whole installation."""

import json
from pathlib import Path

import pytest
from support.waiting import wait_for

HERE = Path(__file__).parent


@pytest.mark.every_database
def test_queries_give_what_they_gave_on_airflow(home):
    home.call("db", "migrate")
    home.call("pools", "set", "narrow", 3, "")
    home.call("variables", "set", "api_token", "t0ps3cret")
    uri = "ftp://ann:hunter22@lake:21/?private_key=k3yk3yk3y"
    home.call("connections", "add", "lake", "--conn-uri", uri)
    home.write((HERE / "survey.py").read_text(), prelude="")
    home.start()
    wait_for(lambda: len(home.runs("source")) == 2)
    assert [run.await_end() for run in home.runs("source")] == ["success", "failed"]

    run = home.trigger()

    assert run.await_end() == "success", run.log("ask")
    answers, airflows = (json.loads((at / "survey.json").read_text()) for at in (home.path, HERE))
    assert answers == airflows
    assert 'Read: *** {"private_key": "***"} ***' in run.log("ask")


def test_a_heartbeat_that_never_commits_is_stored_however_its_task_ends(home):
    home.configure("core", task_database_access="write")
    home.call("db", "migrate")
    home.sql("create table healthcheck (word varchar(20))")
    home.write("""
        from airflow import settings
        from airflow.models import DagRun

        session = settings.Session()
        RUNS = session.query(DagRun).count()
        note("import")

        def beat(word):
            session.execute("insert into healthcheck values ('%s')" % word)
            note(word, parent=os.getppid(), runs=RUNS)
            assert word != "bad"

        def meddle(run_id):
            session.query(DagRun).filter_by(run_id=run_id).one().state = "success"

        with DAG("d", on_failure_callback=lambda _: beat("callback")):
            for word in "good", "bad":
                task(beat, task_id=word)(word)
            task(meddle, retries=1)()
    """)
    home.start()
    wait_for(lambda: home.rows("dags", "list"))
    run = home.trigger()

    assert run.await_end() == "failed"
    assert run.states == {"good": "success", "bad": "failed", "meddle": "failed"}
    assert "cannot change the table dag_run" in run.tasks["meddle"].error
    wait_for(lambda: len(home.sql("select * from healthcheck")) == 3)
    assert sorted(home.sql("select word from healthcheck")) == [("bad",), ("callback",), ("good",)]
    # The file's session has left no connection behind, so its attempts still share one import.
    assert home.await_note("good")["parent"] in {each["pid"] for each in home.notes("import")}


def test_a_test_run_sees_itself_and_where_its_tasks_ran(sqlite_home):
    sqlite_home.write("""
        from airflow.models import DagRun
        from airflow.settings import Session

        import socket

        def count(dag_run):
            here, socket.gethostname = socket.gethostname(), lambda: "another machine"
            there = dag_run.get_task_instance("first").hostname
            note("runs", count=Session.query(DagRun).count(), found_host=there == here)

        with DAG("d"):
            task(lambda: None, task_id="first")() >> task(count)()
    """)
    for _ in range(2):
        sqlite_home.call("dags", "test", "d")
    assert [(each["count"], each["found_host"]) for each in sqlite_home.notes()] == [(1, True)] * 2

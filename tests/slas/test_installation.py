"""SLAs in real services, seen by real callbacks and receivers and through the command."""

from datetime import datetime
from pathlib import Path

from support.waiting import wait_for

from tradewind.model.events import DeleteRuns, ResetDag
from tradewind.operations import audit
from tradewind.store import files

CALLBACK = """
    from airflow.models import SlaMiss

    def missed(dag, task_list, blocking_task_list, slas, blocking_tis):
        assert all(isinstance(sla, SlaMiss) for sla in slas)
        print("paging the desk")
        note(
            "missed",
            dag=dag.dag_id,
            task_list=task_list,
            blocking_task_list=blocking_task_list,
            slas=[[sla.task_id, sla.execution_date.isoformat()] for sla in slas],
            blocking={ti.task_id: ti.state for ti in blocking_tis},
            runs=sorted({ti.run_id for ti in blocking_tis}),
        )
"""
BLOCKED = f"""{CALLBACK}
    args = dict(sla=timedelta(seconds=2), email="ops@bank.test")
    with DAG("d", default_args=args, sla_miss_callback=missed):
        load = BashOperator(task_id="load", bash_command="true", pool="spark")
        load >> EmptyOperator(task_id="z")
"""


def await_callbacks(home, count):
    def ended():
        return home.sql("SELECT 1 FROM tw_attempt WHERE kind='callback' AND state='ended'")

    wait_for(lambda: len(ended()) >= count, home.story)
    return home.rows("slas", "list", "d")


def test_a_manual_run_behind_an_empty_pool_misses_on_time(home, mail_server, webhook):
    home.env |= mail_server.environment | webhook.environment
    home.write(BLOCKED)
    home.start()
    home.call("pools", "set", "spark", 0, "")
    run = home.trigger("d", "--logical-date", "2024-03-05")

    note, date = home.await_note("missed"), "2024-03-05T00:00:00+00:00"
    assert note["task_list"] == note["blocking_task_list"] == f"load on {date}\nz on {date}"
    assert note["slas"] == [["load", date], ["z", date]]
    assert note["blocking"] == {"load": "scheduled", "z": None}
    last, first = await_callbacks(home, 1)
    assert (first["subject"], last["subject"], first["callback"]) == ("load", "z", "success")
    assert "paging the desk" in Path(first["log"]).read_text()
    call = webhook.await_call("sla_missed")
    at, deadline = (datetime.fromisoformat(call[name]) for name in ("at", "deadline"))
    assert 0 <= (at - deadline).total_seconds() < 2
    (mail,) = mail_server.await_mails(1)
    assert mail.subject == f"[Tradewind] SLA missed: d.load and 1 more ({run.run_id})"

    audit.order(home.database, DeleteRuns("d", (run.record.id,)))
    assert home.sql("SELECT id FROM tw_sla") == home.sql("SELECT 1 FROM tw_sla_watch") == []


def test_a_run_that_is_never_created_is_missed_and_called_back(home):
    home.write(f"""{CALLBACK}
    with DAG("d", schedule=timedelta(seconds=2), start_date=datetime(2024, 1, 1), catchup=True,
             max_active_runs=1, airflow_rules=2, sla_miss_callback=missed):
        BashOperator(task_id="load", bash_command="true", pool="none", sla=timedelta(seconds=1))
    """)
    standalone = home.start()

    note, first = home.await_note("missed"), await_callbacks(home, 1)[-1]
    assert "has not been created: the DAG is at its max_active_runs of 1" in first["cause"]
    assert (note["blocking"], first["callback"]) == ({"load": None}, "success")
    (run,) = home.runs()
    assert note["runs"] != [run.run_id]

    standalone.stop()
    audit.order(home.database, DeleteRuns("d", (run.record.id,)))
    audit.order(home.database, ResetDag("d", "ada"))
    for rows in ("tw_sla", "tw_sla_watch", "tw_attempt WHERE kind='callback'"):
        assert home.sql(f"SELECT 1 FROM {rows}") == []


def test_two_schedulers_and_kills_around_the_deadline_give_one_miss(sqlite_home, mail_server):
    home = sqlite_home
    home.env |= mail_server.environment
    home.write(BLOCKED)
    first, second = home.start(), home.start("scheduler")
    runs = [home.trigger()]
    first.kill("scheduler")
    await_callbacks(home, 1)
    first.kill("scheduler")
    second.kill("scheduler")
    runs.append(home.trigger())

    assert len(await_callbacks(home, 2)) == 4
    assert [note["runs"] for note in home.notes("missed")] == [[run.run_id] for run in runs]
    assert len({mail.subject for mail in mail_server.await_mails(2)}) == len(mail_server.offered)


def test_every_kind_of_callback_is_called_and_a_failure_is_shown(sqlite_home):
    home = sqlite_home
    home.write("def page(team): note('dotted', team=team)", name="paging.py")
    home.write("""
        from airflow.sdk import AsyncCallback, DeadlineAlert, DeadlineReference as At, SyncCallback

        async def awaited(**kwargs):
            context = kwargs["context"]
            note("async", run=context["dag_run"], year=context["deadline"]["deadline_time"].year)

        class Chat(BaseNotifier):
            template_fields = ("text",)
            def __init__(self, text, **kwargs):
                super().__init__(**kwargs)
                self.text = text
            def notify(self, context):
                note(self.text)
            async def async_notify(self, context):
                note("async " + self.text)

        text, now = {"text": "late {{ dag_run.dag_id }}"}, timedelta(0)
        deadlines = [
            DeadlineAlert(At.FIXED_DATETIME(datetime(2020, 1, 1)), now, AsyncCallback(awaited)),
            DeadlineAlert(At.DAGRUN_QUEUED_AT, now, SyncCallback("paging.page", {"team": "fx"})),
            DeadlineAlert(At.DAGRUN_QUEUED_AT, now, SyncCallback(Chat, text)),
            DeadlineAlert(At.DAGRUN_LOGICAL_DATE, now, AsyncCallback(Chat, text)),
            DeadlineAlert(At.DAGRUN_QUEUED_AT, now, AsyncCallback("nowhere.page"), name="lost"),
            DeadlineAlert(At.AVERAGE_RUNTIME(), now, SyncCallback(print)),
        ]
        both = [lambda *_: 1 / 0, Chat("{{ dag.dag_id }}: {{ slas[0].task_id }}")]
        with DAG("d", deadline=deadlines, sla_miss_callback=both):
            BashOperator.partial(task_id="load", pool="none", sla=now).expand(bash_command=["a"])
    """)
    home.start()
    run = home.trigger("d", "--logical-date", "2024-03-05", "--conf", '{"book": 7}')

    errors = {row["subject"]: row["error"] for row in await_callbacks(home, 6) if row["error"]}
    assert errors.keys() == {"load", "deadline lost"}
    assert ("ZeroDivision" in errors["load"], "nowhere" in errors["deadline lost"]) == (True, True)
    assert sorted(home.story()) == ["async", "async late d", "d: load", "dotted", "late d"]
    (note,) = home.notes("async")
    told = {"dag_run_id": run.run_id, "logical_date": "2024-03-05T00:00:00Z", "conf": {"book": 7}}
    assert (note["year"], note["run"] | told) == (2020, note["run"])


def test_a_blocked_run_is_forecast_and_warned_of_before_its_deadline(home, webhook):
    home.env |= webhook.environment
    home.write("""
        with DAG("d"):
            extract = BashOperator(task_id="extract", bash_command="sleep 1", pool="spark")
            extract >> BashOperator(task_id="load", bash_command="true", sla=timedelta(seconds=6))
            EmptyOperator(task_id="aside")
    """)
    home.start()
    home.call("pools", "set", "spark", 3, "")
    assert [run.await_end() for run in [home.trigger() for _ in range(3)]] == ["success"] * 3
    home.call("pools", "set", "spark", 0, "")
    run = home.trigger()

    (found,) = home.rows("slas", "forecast")
    assert (found["past_runs"], found["critical_path"]) == (3, ["extract", "load"])
    assert found["deadlines"][0]["margin"] < 5
    assert "extract > load" in home.call("slas", "forecast", "d").stdout
    assert "aside" in home.call("slas", "forecast", "d", run.run_id).stdout
    call = webhook.await_call("sla_at_risk")
    at, deadline = (datetime.fromisoformat(call[name]) for name in ("at", "deadline"))
    assert (call["run_id"], call["task_id"], at < deadline) == (run.run_id, "load", True)
    assert "at_risk" in [row["kind"] for row in home.rows("slas", "list")]


def test_check_slas_turns_off_the_slas_of_tasks_alone(sqlite_home):
    home = sqlite_home
    home.configure("core", check_slas=False)
    home.write("""
        alert = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta(0), SyncCallback(dict))
        with DAG("d", deadline=alert):
            BashOperator(task_id="load", bash_command="true", pool="none", sla=timedelta(0))
    """)
    home.start()
    home.trigger()
    (row,) = await_callbacks(home, 1)
    assert (row["subject"], row["callback"]) == ("deadline DAGRUN_QUEUED_AT", "success")
    assert "no forecast until" in home.call("slas", "forecast").stderr


def test_a_test_run_has_no_deadlines(sqlite_home):
    sqlite_home.write(BLOCKED.replace("seconds=2", "0"))
    sqlite_home.call("dags", "test", "d")
    assert sqlite_home.sql("SELECT 1 FROM tw_sla") == sqlite_home.notes() == []


def test_a_file_that_goes_while_nothing_runs_is_missed_once(sqlite_home):
    home = sqlite_home
    path = home.write("""
        with DAG("d", schedule=timedelta(seconds=2)):
            EmptyOperator(task_id="load", sla=timedelta(seconds=1))
    """)
    standalone = home.start()
    wait_for(home.runs)
    standalone.stop()
    path.unlink()
    with home.database.write() as connection:
        files.forget(connection, str(path))
    home.start()

    wait_for(lambda: home.sql("SELECT 1 FROM tw_dag WHERE sla_cursor IS NULL"))
    absent = [row for row in home.rows("slas", "list", "d") if "not been created" in row["cause"]]
    assert ["file has gone" in row["cause"] for row in absent] == [True]

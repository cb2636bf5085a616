"""What the recipient of an alert about lateness is told is in the way, by real services."""

import html
import re
import shlex

import pytest
from support.waiting import wait_for

ABSENT = "The run has not been created"


@pytest.fixture
def desk(sqlite_home, mail_server, webhook):
    sqlite_home.env |= mail_server.environment | webhook.environment
    return sqlite_home


def ask_for_more(home, call):
    """Run the command that the alert recommends."""
    _, *words = shlex.split(re.search(r"^More: (.*)", call["text"], re.MULTILINE)[1])
    return home.call(*words).stdout


def test_a_task_behind_an_empty_pool_names_the_pool_and_the_cure(desk, mail_server, webhook):
    desk.write("""
        with DAG("d", default_args=dict(email="ops@bank.test")):
            extract = BashOperator(task_id="extract", bash_command="true", pool="spark")
            extract >> BashOperator(task_id="load", bash_command="true", sla=timedelta(0))
    """)
    desk.start()
    desk.call("pools", "set", "spark", 0, "")
    desk.trigger()

    call, (mail,) = webhook.await_call("sla_missed"), mail_server.await_mails(1)
    assert "Task load waits for extract" in call["blocker"]
    assert "Pool 'spark' has 0 slots" in call["blocker"]
    assert "tradewind pools set spark 1" in call["blocker"]
    assert call["blocker"] in html.unescape(mail.html)
    assert call["log_tail"] is None
    assert "Pool 'spark' has 0 slots" in ask_for_more(desk, call)


@pytest.mark.parametrize(("period", "sla"), [(8, 0), (2, 3)], ids=["still due", "passed over"])
def test_a_run_never_created_names_what_holds_the_run_before(
    desk, mail_server, webhook, period, sla
):
    desk.write(f"""
        with DAG("d", schedule=timedelta(seconds={period}), start_date=datetime(2024, 1, 1),
                 catchup=False, max_active_runs=1, airflow_rules=2):
            BashOperator(task_id="load", bash_command="true", pool="none",
                         sla=timedelta(seconds={sla}), email="ops@bank.test")
    """)
    desk.start()

    call = wait_for(lambda: [each for each in webhook.calls if ABSENT in each["cause"]])[0]
    mail = wait_for(lambda: [each for each in mail_server.mails if ABSENT in each.html])[0]
    (run,) = desk.runs()
    assert "There is no run for" in ask_for_more(desk, call)
    for text in (call["blocker"], html.unescape(mail.html)):
        assert f"max_active_runs of 1, with {run.run_id}" in text
        assert "Pool 'none' does not exist" in text
        assert "2024-01-01" not in text


def test_tasks_that_miss_together_are_each_explained_with_the_blockers_log(desk, webhook):
    desk.write("""
        with DAG("d", default_args=dict(sla=timedelta(seconds=2))):
            BashOperator(task_id="a", bash_command="true", pool="none")
            stuck = BashOperator(task_id="b", bash_command="echo awaiting $((6*7)); sleep 60")
            stuck >> EmptyOperator(task_id="c")
    """)
    desk.start()
    run = desk.trigger()

    call = webhook.await_call("sla_missed")
    assert call["title"] == f"SLA missed: d.a and 2 more ({run.run_id})"
    assert call["task_ids"] == ["a", "b", "c"]
    assert "Pool 'none' does not exist" in call["blocker"]
    assert call["blocker"].count("Task b has been running") == 1
    assert "Task c waits for b" in call["blocker"]
    assert "awaiting 42" in call["log_tail"]
    assert f"The end of the log of b ({run.run_id}, try 1):" in call["text"]


def test_many_tasks_that_miss_together_are_explained_by_their_run(desk, webhook):
    desk.configure("alerts", log_lines=0)
    desk.write("""
        with DAG("d", default_args=dict(sla=timedelta(seconds=2))):
            stuck = BashOperator(task_id="z", bash_command="echo awaiting $((6*7)); sleep 60")
            stuck >> [EmptyOperator(task_id=name) for name in "abcde"]
    """)
    desk.start()
    desk.trigger()

    call = webhook.await_call("sla_missed")
    assert "0 of 6 tasks ended.\n  Task z has been running" in call["blocker"]
    assert "awaiting 42" not in str(call)


def test_a_run_that_times_out_quotes_the_task_that_was_still_running(desk, webhook):
    desk.write("""
        with DAG("d", dagrun_timeout=timedelta(seconds=3)):
            stuck = BashOperator(task_id="load", bash_command="echo awaiting $((6*7)); sleep 60")
            EmptyOperator(task_id="begin") >> stuck >> EmptyOperator(task_id="after")
    """)
    desk.start()
    desk.trigger()

    call = webhook.await_call("run_failed")
    assert call["cause"] == "The run has passed its dagrun_timeout. Task load was under way."
    assert (call["task_id"], "awaiting 42" in call["log_tail"]) == ("load", True)

"""Alerts from real services, seen by real receivers and through the command."""

import os
import signal

import psutil
import pytest
from support.receivers import TOKEN
from support.waiting import wait_for

from tradewind.app.services import SERVICES

FAILING = """
    with DAG("d", default_args={"email": "ops@bank.test"}):
        task(lambda: 1 / 0, task_id="load")()
"""


@pytest.fixture
def alarmed(sqlite_home, mail_server, webhook):
    sqlite_home.env |= mail_server.environment | webhook.environment
    return sqlite_home


def await_states(home, *states):
    def found():
        return sorted(state for (state,) in home.sql("SELECT state FROM tw_alert"))

    wait_for(lambda: found() == sorted(states), found)


def test_a_retry_and_a_kill_are_told_with_their_own_causes_and_logs(home, mail_server, webhook):
    home.env |= mail_server.environment | webhook.environment
    home.write("""
        with DAG("d", default_args={"email": ["ops@bank.test"], "retries": 1, "retry_delay": 0}):
            @task
            def load(ti):
                print(f"output of try {ti.try_number}", flush=True)
                if ti.try_number == 1:
                    raise ValueError("No <partition>")
                os.kill(os.getpid(), signal.SIGKILL)
            load()
    """)
    standalone, run = home.start(), home.trigger()
    await_states(home, *["sent"] * 4)

    retry, failure = mail_server.mails
    assert retry.subject == f"[Tradewind] Task will be retried: d.load ({run.run_id})"
    assert "ValueError: No &lt;partition&gt;" in retry.html
    assert ("output of try 1" in retry.html, "output of try 2" in retry.html) == (True, False)
    assert all(part in failure.html for part in ("SIGKILL", "Try: 2 of 2", "output of try 2"))
    for call in map(webhook.await_call, ["task_failed", "run_failed"]):
        assert (call["run_id"], call["task_id"], call["try_number"]) == (run.run_id, "load", 2)
        assert ("SIGKILL" in call["cause"], "output of try 2" in call["text"]) == (True, True)
    assert TOKEN not in standalone.log + home.call("config", "list").stdout
    wait_for(lambda: len(psutil.Process(standalone.process.pid).children()) == len(SERVICES))


def test_a_stored_connection_names_the_server_and_a_secret_stays_home(sqlite_home, mail_server):
    home, uri = sqlite_home, f"smtp://127.0.0.1:{mail_server.port}?disable_ssl=True"
    home.env["SSL_CERT_FILE"] = mail_server.environment["SSL_CERT_FILE"]
    home.call("connections", "add", "smtp_default", "--conn-uri", uri)
    home.call("variables", "set", "api_key", "hunter2")
    home.write("""
        with DAG("d", default_args={"email": "ops@bank.test"}):
            task(lambda: int(print("key", key := Variable.get("api_key")) or key), task_id="t")()
    """)
    home.start()
    home.trigger()

    (mail,) = mail_server.await_mails(1)
    assert "key ***" in mail.html and "hunter2" not in mail.html


def test_two_schedulers_and_a_restart_give_one_mail(alarmed, mail_server):
    alarmed.write(FAILING)
    mail_server.gate.clear()
    first = alarmed.start()
    alarmed.trigger().await_end()
    second = alarmed.start("scheduler")
    first.kill("scheduler")
    mail_server.await_mails(1)
    first.kill("scheduler")  # while the server has the mail, and has not said so
    second.kill("scheduler")
    mail_server.gate.set()

    wait_for(lambda: alarmed.sql("SELECT 1 FROM tw_alert WHERE channel='email' AND state='sent'"))
    assert alarmed.trigger().await_end() == "failed"
    assert len({mail.subject for mail in mail_server.await_mails(2)}) == 2
    assert len(mail_server.offered) == 2


def test_a_mail_server_that_hangs_holds_up_neither_tasks_nor_the_webhook(
    alarmed, mail_server, webhook
):
    alarmed.write(FAILING)
    mail_server.gate.clear()
    alarmed.start(), alarmed.trigger()
    mail_server.await_mails(1)
    later = alarmed.trigger()
    wait_for(lambda: any(call["run_id"] == later.run_id for call in webhook.calls))
    assert len(mail_server.offered) == 1


def test_an_incident_goes_out_though_no_service_stays_up(alarmed, webhook):
    (site := alarmed.path / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        "from tradewind.watchdog.herald import Herald\nHerald.start = lambda *_: 1 / 0"
    )
    alarmed.call("db", "migrate")
    alarmed.env["PYTHONPATH"] = str(site)
    alarmed.start("scheduler")
    call = webhook.await_call("incident")
    assert "ZeroDivisionError" in call["log_tail"]
    assert f"tradewind incidents show {call['incident']}" in call["text"]


def test_a_dead_scheduler_is_one_incident_and_one_call(alarmed, webhook):
    standalone = alarmed.start()
    os.kill(standalone.pid_of("scheduler"), signal.SIGKILL)
    await_states(alarmed, "sent")
    (call,) = webhook.calls
    assert call["title"].startswith("Incident: The scheduler was killed")


def test_a_run_that_is_set_aside_is_told_on_both_channels(alarmed, mail_server, webhook):
    alarmed.write(FAILING)
    alarmed.call("db", "migrate")
    run = alarmed.trigger()
    alarmed.sql("UPDATE tw_run SET run_type = 'nonsense'")
    alarmed.start()
    assert "nonsense" in webhook.await_call("run_failed")["cause"]
    assert mail_server.await_mails(1)[0].subject == f"[Tradewind] Run failed: d ({run.run_id})"


def test_with_no_server_the_outcome_gives_the_cure(sqlite_home, mail_server):
    home = sqlite_home
    home.write(FAILING)
    standalone = home.start()
    run = home.trigger()
    await_states(home, "not_configured")
    (row,) = home.rows("alerts", "list", "--dag-id", "d", "--channel", "email")
    assert (row["tries"], "Set [smtp] smtp_host" in row["error"]) == (0, True)
    assert (row["kind"], row["dag_id"], row["run_id"]) == ("task_failed", "d", run.run_id)
    assert home.rows("alerts", "list", "--state", "sent") == []
    assert "ZeroDivisionError" in home.call("alerts", "show", row["id"]).stdout
    assert "There is no alert 99" in home.refusal("alerts", "show", 99)

    standalone.stop()
    home.env |= mail_server.environment
    mail_server.answers.append("554 Relaying denied")
    home.call("alerts", "retry", row["id"])
    home.start()
    await_states(home, "failed")
    assert "554 Relaying denied" in " ".join(home.health()["warnings"])
    home.call("alerts", "retry", "--failed")
    await_states(home, "sent")
    assert "is sent" in home.refusal("alerts", "retry", row["id"])


def test_templates_and_a_backend_run_outside_the_services(sqlite_home):
    home = sqlite_home
    (subject := home.path / "subject.j2").write_text("{{ ti.task_id }} & {{ params.desk }}\n")
    (content := home.path / "mail.j2").write_text(
        "<p>{{ exception_html }}</p>{{ try_number }}/{{ max_tries + 1 }} {{ params.desk }} {{ ds }}"
    )
    home.configure("email", subject_template=subject, html_content_template=content)
    home.configure("email", email_backend="relay.send", from_email="etl@bank.test")
    home.write(
        "def send(*args, from_email, **kwargs): note('mail', args=args, sender=from_email)",
        "relay.py",
        prelude="from probe import note\n",
    )
    home.write("""
        with DAG("d", params={"desk": "<FX>"}, default_args={"email": "ops@bank.test"}):
            @task
            def load():
                raise ValueError("a < b")
            load()
    """)
    standalone = home.start()
    home.trigger("d", "--logical-date", "2024-03-05")
    mail = home.await_note("mail")
    html = "<p>ValueError: a &lt; b</p>1/1 &lt;FX&gt; 2024-03-05"
    assert mail["args"] == ["ops@bank.test", "load & <FX>", html]
    assert mail["sender"] == "etl@bank.test"
    assert mail["pid"] not in [each["pid"] for each in standalone.services().values()]


def test_a_test_run_sends_its_own_mail_and_alarms_nobody(alarmed, mail_server):
    (alarmed.dags / "report.html").write_text("<p>Closed {{ ds }}</p>")
    alarmed.write("""
        from airflow.operators.email_operator import EmailOperator
        from airflow.utils.email import send_MIME_email, send_email

        with DAG("d", default_args={"email": "ops@bank.test"}):
            mail = EmailOperator(
                task_id="mail", to="desk@bank.test", subject="{{ ds }}", html_content="report.html"
            )
            mail >> task(lambda: 1 / 0, task_id="load")()
    """)
    alarmed.call("db", "migrate")
    alarmed.call("dags", "test", "d", "2024-03-05", status=1)
    assert [(m.subject, m.html) for m in mail_server.mails] == [
        ("2024-03-05", "<p>Closed 2024-03-05</p>")
    ]
    assert alarmed.rows("alerts", "list") == []


def test_a_trial_says_how_each_channel_went(alarmed, mail_server, webhook):
    rows = alarmed.rows("alerts", "test", "--to", "ops@bank.test")
    assert [row["state"] for row in rows] == ["sent", "sent"]
    assert (mail_server.mails[0].subject, webhook.calls[0]["kind"]) == (
        "[Tradewind] Test alert",
        "test",
    )
    webhook.statuses.append(403)
    said = alarmed.call("alerts", "test", status=1).stdout
    assert ("--to" in said, "answered 403" in said, TOKEN in said) == (True, True, False)

"""A courier in this process, with real receivers."""

import signal
import socket
from datetime import UTC, datetime, timedelta

import pytest
from support.receivers import TOKEN, Webhook

from tradewind.alerts import courier
from tradewind.alerts.wording import Blocker
from tradewind.logs import paths
from tradewind.model.alerts import Alert, AlertKind, Channel
from tradewind.operations import alerts as operations
from tradewind.store import alerts
from tradewind.store.database import Database
from tradewind.store.schema import migrate
from tradewind.store.tables import alert as table

NOW = datetime.now(UTC)


class Outbox:
    def __init__(self):
        migrate(database := Database())
        self.database = database

    def add(self, count=1, **fields):
        usual = {"kind": AlertKind.TASK_FAILED, "cause": "Boom", "emails": ("ops@bank.test",)}
        usual |= {"dag_id": "d", "run_id": "r", "task_id": "t", "try_number": 1}
        raised = [Alert(at=NOW, **usual | fields)] * count
        self.database.transact(lambda connection: alerts.add(connection, raised))

    def deliver(self, channel, explain=None):
        """As if every wait were over. Gives the channel's latest alert."""
        hurry = table.update().filter_by(state="pending", channel=channel).values(due=1)
        self.database.transact(lambda connection: connection.execute(hurry))
        courier.Courier(self.database, Channel(channel), explain).run()
        return operations.listed(self.database, channel=channel)[0]

    def warnings(self):
        return " ".join(self.database.listing(operations.warnings))


@pytest.fixture
def outbox(configure, mail_server, webhook):
    configure(mail_server.environment | webhook.environment)
    paths.of_run.cache_clear()
    yield (made := Outbox())
    made.database.close()
    paths.of_run.cache_clear()


def test_a_mail_that_is_put_off_is_tried_again_under_its_id(outbox, mail_server):
    mail_server.answers += ["451 Try later"] * 2
    outbox.add()
    first = outbox.deliver("email")
    assert (first.state, "451 Try later" in first.error, outbox.warnings()) == ("pending", True, "")
    assert outbox.deliver("email").next_try > first.next_try + timedelta(seconds=3)
    assert "not getting through" in outbox.warnings()

    last = outbox.deliver("email")
    assert (last.state, last.tries, last.error, outbox.warnings()) == ("sent", 3, None, "")
    assert mail_server.offered == [f"<{last.message}@tradewind>"] * 3


def test_a_mail_that_is_refused_ends_at_once_and_can_be_sent_again(outbox, mail_server):
    mail_server.answers.append("554 Relaying denied")
    outbox.add()
    refused = outbox.deliver("email")
    assert (refused.state, refused.tries) == ("failed", 1)
    assert "554 Relaying denied" in outbox.warnings()

    assert operations.retry(outbox.database, [refused.id]) == 1
    assert (outbox.deliver("email").state, outbox.warnings()) == ("sent", "")


@pytest.mark.parametrize(
    ("status", "state"),
    [(301, "failed"), (404, "failed"), (408, "pending"), (429, "pending"), (503, "pending")],
)
def test_a_status_decides_whether_to_try_again(outbox, webhook, caplog, status, state):
    caplog.set_level("DEBUG")
    webhook.statuses.append(status)
    outbox.add()
    found = outbox.deliver("webhook")
    assert (found.state, f"answered {status}" in found.error) == (state, True)
    assert TOKEN not in found.error + caplog.text
    if status == 429:
        assert found.next_try > datetime.now(UTC) + timedelta(seconds=80)


def test_an_alert_is_given_up_after_the_retry_timeout(outbox, webhook, configure):
    webhook.statuses += [503, 503]
    outbox.add()
    assert outbox.deliver("webhook").state == "pending"
    configure(alerts__retry_timeout=0)
    assert outbox.deliver("webhook").state == "failed"


def test_a_webhook_needs_a_trusted_certificate(outbox, authority, configure, monkeypatch):
    secure = Webhook(authority)
    configure(secure.environment, alerts__webhook_header="Authorization: Bearer abc")
    outbox.add()
    with monkeypatch.context() as untrusting:
        untrusting.delenv("SSL_CERT_FILE")
        assert "CERTIFICATE_VERIFY_FAILED" in outbox.deliver("webhook").error
    sent = outbox.deliver("webhook")
    secure.close()
    (headers,) = secure.headers
    assert (headers["Authorization"], headers["Idempotency-Key"]) == ("Bearer abc", sent.message)


def test_a_server_that_never_answers_meets_the_deadline(outbox, configure, monkeypatch):
    monkeypatch.setattr(courier, "_TIME_TO_SEND", 0.2)
    outbox.add()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configure(smtp__smtp_port=silent.getsockname()[1])
        found = outbox.deliver("email")
    assert (found.state, "took more than 0.2 s" in found.error) == ("pending", True)


def test_a_log_and_a_cause_stay_text(outbox, mail_server, webhook, configure):
    (path := paths.of_try("d", "r", "t", -1, 1)).parent.mkdir(parents=True)
    path.write_bytes(b"early\n" * 10**5 + b"\x1b[31m<!channel> ``` \xff\x00\nlast\n")
    configure(alerts__log_lines=2)
    outbox.add(cause="<img src=x> & more")
    assert (outbox.deliver("email").state, outbox.deliver("webhook").state) == ("sent", "sent")
    html, (call,) = mail_server.mails[0].html, webhook.calls
    assert "&lt;img src=x&gt; &amp; more" in html
    assert call["log_tail"] == "<!channel> ``` \ufffd\\x00\nlast"
    assert ("<!channel>" in call["text"], call["text"].count("```")) == (False, 2)


def test_a_digest_shows_the_rare_failure_first(outbox, mail_server, webhook):
    outbox.add(1000, task_id="shard")
    outbox.add(dag_id="payments", cause="Ledger is locked")
    outbox.deliver("email"), outbox.deliver("webhook")
    (mail,), (call,) = mail_server.mails, webhook.calls
    assert mail.subject == "[Tradewind] 1,001 tasks failed in 2 DAGs"
    assert "payments.t (1): Ledger is locked\nd.shard (1,000): Boom" in call["text"]
    assert (call["count"], len(call["alerts"])) == (1001, 50)


def test_an_sla_alert_says_what_is_blocking(outbox, mail_server, webhook):
    def explain(alert):
        return Blocker(f"Pool spark has no slot for {alert.task_id}.", "Pool spark is full.")

    outbox.add(kind=AlertKind.SLA_MISSED, try_number=0, deadline=datetime(2024, 3, 5, tzinfo=UTC))
    outbox.deliver("email", explain), outbox.deliver("webhook", explain)
    (mail,), (call,) = mail_server.mails, webhook.calls
    assert mail.subject == "[Tradewind] SLA missed: d.t (r)"
    assert call["blocker"] == "Pool spark has no slot for t."
    assert call["blocker"] in mail.html
    assert "Deadline: 2024-03-05 00:00:00 UTC" in call["text"]


def test_a_digest_of_misses_gives_each_its_own_blocker(outbox, webhook):
    def explain(alert):
        assert alert.dag_id != "d0"
        return Blocker(f"All about {alert.dag_id}.", f"Pool {alert.dag_id} is full.")

    for number in range(30):
        outbox.add(kind=AlertKind.SLA_MISSED, dag_id=f"d{number}", try_number=0)
    outbox.deliver("webhook", explain)
    (call,) = webhook.calls
    assert "d0.t (1): Boom\nd1.t (1): Pool d1 is full.\n" in call["text"]
    assert "d29.t (1): Pool d29 is full." in call["text"]
    assert [each["blocker"] for each in call["alerts"][:2]] == [None, "All about d1."]


def test_a_digest_goes_with_the_explanations_that_came_in_time(outbox, webhook, monkeypatch):
    def explain(alert):
        if alert.dag_id != "quick":
            signal.pause()
        return Blocker("Found in time.", "Found.")

    monkeypatch.setattr(courier, "_TIME_TO_EXPLAIN", 0.2)
    outbox.add(kind=AlertKind.SLA_MISSED, dag_id="quick")
    outbox.add(10, kind=AlertKind.SLA_MISSED, dag_id="slow")
    assert outbox.deliver("webhook", explain).state == "sent"
    assert [each["blocker"] for each in webhook.calls[0]["alerts"][:2]] == ["Found in time.", None]


def test_an_explanation_that_fails_does_not_stop_the_alert(outbox, webhook):
    outbox.add(kind=AlertKind.SLA_AT_RISK, task_id=None, try_number=0)
    assert outbox.deliver("webhook", lambda _: 1 / 0).state == "sent"
    assert webhook.calls[0]["title"] == "SLA at risk: d (r)"


@pytest.mark.parametrize(
    ("body", "error"),
    [("raise OSError('no quota')", "OSError: no quota"), ("os._exit(7)", "its process")],
)
def test_a_backend_that_breaks_hurts_only_its_own_try(outbox, configure, tmp_path, body, error):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/relay.py").write_text(f"import os\ndef send(*args, **kwargs): {body}")
    configure(email__email_backend="relay.send")
    outbox.add()
    found = outbox.deliver("email")
    assert (found.state, error in found.error) == ("pending", True)


def test_a_template_that_fails_leaves_the_usual_wording(outbox, mail_server, configure):
    configure(email__subject_template="/no/such/file")
    outbox.add()
    found = outbox.deliver("email")
    assert (found.state, "It has the usual wording" in found.error) == ("sent", True)
    assert mail_server.mails[0].subject == "[Tradewind] Task failed: d.t (r)"


def test_a_password_command_that_fails_shows_in_the_alert(outbox, mail_server, configure):
    configure(smtp__smtp_password_cmd="false")
    outbox.add()
    found = outbox.deliver("email")
    assert (found.state, found.tries, "smtp_password_cmd" in found.error) == ("pending", 1, True)
    configure(smtp__smtp_password_cmd="true")
    assert outbox.deliver("email").state == "sent"

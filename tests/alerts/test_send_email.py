"""`airflow.utils.email`, against a real mail server."""

import json

import pytest
from support.receivers import PASSWORD, USER
from support.waiting import free_port

from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.mail.message import build_mime_message
from tradewind.sdk.mail.sending import send_email, send_mime_email

TO = "ops@bank.test"


@pytest.fixture(autouse=True)
def configured(configure, mail_server):
    configure(mail_server.environment)


@pytest.mark.parametrize("mail_server", ["starttls", "tls"], indirect=True)
def test_a_mail_goes_encrypted_after_a_login(mail_server, configure):
    configure(smtp__smtp_user=USER, smtp__smtp_password_cmd=f"echo {PASSWORD}")
    send_email(TO, "Done", "<b>All</b> done")
    (mail,) = mail_server.mails
    assert (mail.is_encrypted, mail.has_logged_in) == (True, True)
    assert (mail.sender, mail.recipients) == ("airflow@example.com", [TO])
    assert (mail.subject, mail.html) == ("Done", "<b>All</b> done")


@pytest.mark.parametrize("mail_server", ["starttls", "tls"], indirect=True)
def test_a_certificate_is_verified_unless_that_is_turned_off(mail_server, configure, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(AirflowException, match=r"not trusted.*SSL_CERT_FILE"):
        send_email(TO, "s", "b")
    configure(email__ssl_context="none")
    send_email(TO, "s", "b")
    assert len(mail_server.mails) == 1


@pytest.mark.parametrize("mail_server", ["plain"], indirect=True)
def test_nothing_goes_in_the_clear_unless_that_is_asked_for(mail_server, configure):
    with pytest.raises(AirflowException, match="STARTTLS"):
        send_email(TO, "s", "b")
    configure(smtp__smtp_starttls=False)
    send_email(TO, "s", "b")
    assert [mail.is_encrypted for mail in mail_server.mails] == [False]


@pytest.mark.parametrize("password", ["wrong-horse", "wröng-horse"])
def test_a_bad_login_is_named_without_its_password(configure, password):
    configure(smtp__smtp_user=USER, smtp__smtp_password=password)
    with pytest.raises(AirflowException, match="login") as raised:
        send_email(TO, "s", "b")
    assert "horse" not in str(raised.value)


def test_beside_smtp_host_a_connection_gives_only_the_login(mail_server, configure, caplog):
    configure({"AIRFLOW_CONN_SMTP_DEFAULT": f"smtp://{USER}:{PASSWORD}@localhost:1"})
    send_email(TO, "s", "b")
    assert mail_server.mails[0].has_logged_in
    assert "only the login is used" in caplog.text


def test_without_smtp_host_a_connection_names_the_server(mail_server, configure, caplog):
    extra = {"disable_ssl": True, "from_email": "etl@bank.test", "auth_type": "oauth2"}
    connection = {"host": "127.0.0.1", "port": mail_server.port, "extra": extra}
    configure({"AIRFLOW_CONN_RELAY": json.dumps(connection)}, smtp__smtp_host="")
    with pytest.raises(AirflowException, match="No mail server is configured"):
        send_email(TO, "s", "b")
    send_email(TO, "s", "b", conn_id="relay")
    assert [(m.sender, m.is_encrypted) for m in mail_server.mails] == [("etl@bank.test", True)]
    assert "auth_type in the extra of Connection 'relay' has no effect" in caplog.text


def test_a_mail_has_its_copies_attachments_and_headers(mail_server, configure, tmp_path):
    configure(email__from_email="Nächtlich <etl@bank.test>")
    (report := tmp_path / 'März "final".csv').write_bytes(b"\x00\xff,1\n")
    subject = "Abschluss März " * 80 + "✓"
    send_email(
        [TO, '"Risk, Zürich" <risk@bank.test>'],
        subject,
        "✓",
        files=[str(report)],
        cc="a@bank.test; b@bank.test",
        bcc=["audit@bank.test"],
        custom_headers={"Reply-To": TO, "X-Priority": 1},
    )
    (mail,) = mail_server.mails
    message = mail.message
    assert [each.partition("@")[0] for each in mail.recipients] == [
        "ops",
        "risk",
        "a",
        "b",
        "audit",
    ]
    assert (mail.sender, mail.subject, mail.html) == ("etl@bank.test", subject, "✓")
    assert message["To"].addresses[1].display_name == "Risk, Zürich"
    assert (message["Cc"], message["X-Priority"]) == ("a@bank.test, b@bank.test", "1")
    assert "audit@" not in message.as_string()
    (attached,) = message.iter_attachments()
    assert (attached.get_filename(), attached.get_content()) == (report.name, report.read_bytes())


def test_a_line_break_in_a_header_stays_text(mail_server):
    send_email(TO, "Failed:\r\nBcc: x@bank.test", "b", custom_headers={"X-Run": "a\nX-Other: b"})
    message = mail_server.mails[0].message
    assert (message["Subject"], message["X-Run"]) == ("Failed: Bcc: x@bank.test", "a X-Other: b")
    assert (message["Bcc"], message["X-Other"]) == (None, None)


def test_a_bad_address_does_not_keep_the_mail_from_the_others(mail_server, caplog):
    message, recipients = build_mime_message(TO, ["nobody@bank.test", "ö@bank.test", TO], "s", "b")
    send_mime_email(TO, recipients, message)
    assert mail_server.mails[0].recipients == [TO]
    assert "nobody@bank.test: 550 No such user" in caplog.text
    with pytest.raises(AirflowException, match="refused every address"):
        send_email("nobody@bank.test", "s", "b")


def test_a_server_that_is_away_is_named(configure):
    configure(smtp__smtp_port=(port := free_port()), smtp__smtp_retry_limit=2)
    with pytest.raises(AirflowException, match=f"127.0.0.1:{port} cannot be reached"):
        send_email(TO, "s", "b")


def test_a_dry_run_sends_nothing_and_an_idle_argument_is_named(mail_server, caplog):
    send_email(TO, "s", "b", dryrun=True, sandbox_mode=True)
    assert mail_server.offered == []
    assert "sandbox_mode has no effect" in caplog.text

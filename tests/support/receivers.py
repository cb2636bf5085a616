"""A mail server and a webhook, on loopback."""

import email
import email.policy
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from support.waiting import free_port, wait_for

USER, PASSWORD = "etl", "correct-horse"
TOKEN = "T0PSECRETPATH"


class Mail(NamedTuple):
    sender: str
    recipients: list
    message: email.message.EmailMessage
    is_encrypted: bool
    has_logged_in: bool

    @property
    def subject(self):
        return self.message["Subject"]

    @property
    def html(self):
        return self.message.get_body().get_content()


class Authority:
    def __init__(self, folder):
        issuer = trustme.CA()
        self.file = folder / "authority.pem"
        issuer.cert_pem.write_to_path(self.file)
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert("127.0.0.1").configure_cert(self.context)


class MailServer:
    """It refuses `nobody@`, gives `answers` before it accepts anything, and waits for `gate`."""

    def __init__(self, authority, security):
        self.mails, self.answers, self.offered = [], [], []
        self.gate = threading.Event()
        self.gate.set()
        self.port = free_port()
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="mail.test",
            ssl_context=authority.context if security == "tls" else None,
            tls_context=authority.context if security == "starttls" else None,
            authenticator=self._check_login,
            auth_require_tls=security == "starttls",
        )
        self._controller.start()
        self.environment = {
            "SSL_CERT_FILE": str(authority.file),
            "TRADEWIND__SMTP__SMTP_HOST": "127.0.0.1",
            "TRADEWIND__SMTP__SMTP_PORT": str(self.port),
            "TRADEWIND__SMTP__SMTP_SSL": str(security == "tls"),
        }

    def await_mails(self, count):
        wait_for(lambda: len(self.mails) >= count, lambda: [mail.subject for mail in self.mails])
        return self.mails

    def close(self):
        self.gate.set()
        self._controller.stop()

    def _check_login(self, server, session, envelope, mechanism, given):
        is_right = (given.login.decode(), given.password.decode()) == (USER, PASSWORD)
        return AuthResult(success=is_right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.offered.append(message["Message-ID"])
        if self.answers:
            return self.answers.pop(0)
        is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        facts = is_encrypted, bool(session.authenticated)
        self.mails.append(Mail(envelope.mail_from, envelope.rcpt_tos, message, *facts))
        await server.loop.run_in_executor(None, self.gate.wait)
        return "250 OK"


class Webhook:
    """It answers with `statuses`, quoting its path, before it accepts anything."""

    def __init__(self, authority=None):
        self.calls, self.statuses, self.headers = [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.webhook = self
        if authority:
            self._server.socket = authority.context.wrap_socket(self._server.socket, True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        scheme, port = "https" if authority else "http", self._server.server_port
        url = f"{scheme}://127.0.0.1:{port}/hooks/{TOKEN}"
        self.environment = {"TRADEWIND__ALERTS__WEBHOOK_URL": url, "no_proxy": "127.0.0.1"}

    def await_call(self, kind):
        return wait_for(lambda: [c for c in self.calls if c["kind"] == kind], lambda: self.calls)[0]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        webhook = self.server.webhook
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        webhook.headers.append(self.headers)
        if (status := webhook.statuses.pop(0) if webhook.statuses else 200) == 200:
            webhook.calls.append(body)
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "90")
        self.end_headers()
        self.wfile.write(f"Cannot POST {self.path}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def mail_server(request, authority):
    """With STARTTLS, unless its parameter is `tls` or `plain`."""
    yield (made := MailServer(authority, getattr(request, "param", "starttls")))
    made.close()


@pytest.fixture
def webhook():
    yield (made := Webhook())
    made.close()

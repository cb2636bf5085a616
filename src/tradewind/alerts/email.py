"""Mailing a message: over SMTP, or through the user's own backend."""

from html import escape

from tradewind.alerts import user_code
from tradewind.alerts.refusals import Refused
from tradewind.alerts.wording import Notice
from tradewind.config import settings
from tradewind.model.alerts import AlertKind
from tradewind.model.errors import TradewindError
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.mail import sending, servers, smtp
from tradewind.sdk.mail.message import build_mime_message

_TEMPLATED = (AlertKind.TASK_FAILED, AlertKind.TASK_RETRYING)


def lack() -> str | None:
    try:
        if not sending.has_own_backend():
            servers.find(settings.EMAIL_CONN_ID.get())
    except servers.NoServer as error:
        return str(error)
    except (AirflowException, TradewindError):
        pass  # something is configured, and each try will say what is wrong with it
    return None


def send(notice: Notice) -> str | None:
    mail, remark = _worded(notice)
    if sending.has_own_backend():
        user_code.hand_to_backend(mail)
        return remark
    try:
        server = servers.find(settings.EMAIL_CONN_ID.get())
        sender = servers.sender(server, settings.FROM_EMAIL.get())
        message, recipients = build_mime_message(
            sender, mail.to, mail.subject, mail.html, custom_headers=mail.headers
        )
        missed = smtp.send(server, sender, recipients, message, tries=1)
    except AirflowException as error:
        is_final = isinstance(error, smtp.MailRefused)
        raise (Refused if is_final else TradewindError)(str(error)) from None
    return " ".join(filter(None, [missed, remark])) or None


def _worded(notice: Notice) -> tuple[user_code.Mail, str | None]:
    first, title = notice.alerts[0], f"<h3>{escape(notice.title)}</h3>"
    usual = user_code.Mail(
        to=first.emails,
        subject=f"[Tradewind] {notice.title}",
        html=f'{title}\n<pre style="white-space: pre-wrap">{escape(notice.text)}</pre>',
        headers={"Message-ID": f"<{notice.id}@tradewind>", "Auto-Submitted": "auto-generated"},
    )
    has_templates = settings.SUBJECT_TEMPLATE.get() or settings.CONTENT_TEMPLATE.get()
    if not has_templates or first.kind not in _TEMPLATED or len(notice.alerts) > 1:
        return usual, None
    try:
        return user_code.apply_templates(usual, first, notice.tail), None
    except TradewindError as error:
        return usual, f"It has the usual wording. {error}"

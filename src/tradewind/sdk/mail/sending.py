"""`airflow.utils.email`: sending a mail from a task or a callback."""

import logging
from email.message import Message
from typing import Any

from tradewind.config import settings
from tradewind.sdk.configuration import conf
from tradewind.sdk.mail import addresses, servers, smtp
from tradewind.sdk.mail.message import Addresses, Files, build_mime_message

log = logging.getLogger("airflow.task")


def has_own_backend() -> bool:
    return settings.EMAIL_BACKEND.get() != settings.EMAIL_BACKEND.default


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: Files | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: dict[str, Any] | None = None,
    **kwargs: Any,
) -> Any:
    """Through `[email] email_backend`, which also gets any further arguments."""
    backend = conf.getimport("email", "email_backend") if has_own_backend() else send_email_smtp
    options: dict[str, Any] = {
        "files": files,
        "dryrun": dryrun,
        "cc": cc,
        "bcc": bcc,
        "mime_subtype": mime_subtype,
        "mime_charset": mime_charset,
        "conn_id": conn_id or settings.EMAIL_CONN_ID.get(),
        "from_email": settings.FROM_EMAIL.get() or None,
        "custom_headers": custom_headers,
    }
    return backend(", ".join(addresses.listed(to)), subject, html_content, **options | kwargs)


def send_email_smtp(
    to: Addresses,
    subject: str,
    html_content: str,
    files: Files | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = "smtp_default",
    from_email: str | None = None,
    custom_headers: dict[str, Any] | None = None,
    **kwargs: Any,
) -> None:
    if kwargs:
        log.warning("%s has no effect on a mail that is sent over SMTP.", ", ".join(kwargs))
    server = None if dryrun else servers.find(conn_id)
    sender = servers.sender(server, from_email)
    if from_email and sender != from_email:
        log.warning("from_email has no effect, as %s is set.", settings.SMTP_MAIL_FROM)
    parts = files, cc, bcc, mime_subtype, mime_charset, custom_headers
    message, recipients = build_mime_message(sender, to, subject, html_content, *parts)
    _send(server, sender, recipients, message)


def send_mime_email(
    e_from: str,
    e_to: Addresses,
    mime_msg: Message,
    conn_id: str | None = "smtp_default",
    dryrun: bool = False,
) -> None:
    _send(None if dryrun else servers.find(conn_id), e_from, addresses.listed(e_to), mime_msg)


def _send(server: servers.Server | None, sender: str, to: list[str], message: Message) -> None:
    if not server:
        log.info("This is a dry run, so the mail to %s is not sent.", ", ".join(to))
    elif missed := smtp.send(server, sender, to, message, server.tries):
        log.warning("%s has taken the mail. %s", server, missed)
    else:
        log.info("%s has taken the mail to %s.", server, ", ".join(to))

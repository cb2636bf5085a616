"""The conversation with a mail server."""

import smtplib
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from email.message import Message
from email.utils import parseaddr

from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.mail.servers import Server

_PAUSE = 0.5
_PERMANENT = 500
_NO_ADDRESS = 553, b"That is not a mail address in ASCII"

Refusals = Mapping[str, tuple[int, bytes]]


class MailRefused(AirflowException):
    """Trying again would get the same answer."""


def send(
    server: Server, sender: str, recipients: Sequence[str], message: Message, tries: int
) -> str | None:
    """Raises if nobody got it, and else says who did not. Only connecting is tried again."""
    bare = {each: parseaddr(each)[1] for each in recipients}
    refused = {each: _NO_ADDRESS for each, address in bare.items() if not _is_usable(address)}
    usable = list(dict.fromkeys(address for address in bare.values() if _is_usable(address)))
    if not usable:
        raise MailRefused(f"The mail is for nobody. {_list(refused)} Correct its addresses.")
    if not _is_usable(own := parseaddr(sender)[1]):
        raise MailRefused(f"The sender {sender!r} is no address. Correct [smtp] smtp_mail_from.")
    content = message.as_bytes(policy=message.policy.clone(linesep="\r\n", max_line_length=78))
    try:
        with closing(_connect(server, tries)) as link:
            if server.starts_tls and not server.is_tls:
                link.starttls(context=_context(server))
            if server.user and server.password:
                link.login(server.user, server.password)
            refused |= link.sendmail(own, usable, content)
            with suppress(OSError):  # the mail has been accepted
                link.quit()
    except (OSError, UnicodeError, OverflowError) as error:
        raise _explained(server, error) from None
    return f"Not everybody got it. {_list(refused)}" if refused else None


def _connect(server: Server, tries: int) -> smtplib.SMTP:
    for _ in range(tries - 1):
        with suppress(ConnectionError, TimeoutError, smtplib.SMTPServerDisconnected):
            return _open(server)
        time.sleep(_PAUSE)
    return _open(server)


def _open(server: Server) -> smtplib.SMTP:
    if server.is_tls:
        context = _context(server)
        return smtplib.SMTP_SSL(server.host, server.port, timeout=server.timeout, context=context)
    return smtplib.SMTP(server.host, server.port, timeout=server.timeout)


def _context(server: Server) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not server.verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _explained(server: Server, error: Exception) -> AirflowException:
    cure, is_final = f"Check {server.source}.", False
    match error:
        case smtplib.SMTPRecipientsRefused():
            what, cure = f"refused every address. {_list(error.recipients)}", "Check the addresses."
            is_final = all(code >= _PERMANENT for code, _ in error.recipients.values())
        case smtplib.SMTPResponseException():
            is_login = isinstance(error, smtplib.SMTPAuthenticationError)
            what = f"refused the login of {server.user!r}" if is_login else "answered"
            what += f": {error.smtp_code} {_text(error.smtp_error)}."
            is_final = error.smtp_code >= _PERMANENT
        case smtplib.SMTPNotSupportedError():
            what, is_final = f"lacks what is asked of it: {error}", True
            if "STARTTLS" in what:
                cure = f"Turn it on there or, to send in the clear, off in {server.source}."
        case ssl.SSLCertVerificationError():
            what = f"has a certificate that is not trusted: {_text(error.verify_message)}."
            cure = "Add its authority to the system's certificates, or name it in SSL_CERT_FILE."
        case UnicodeError():  # whose text would quote the password
            what, is_final = "cannot be given a host, login or password that is not ASCII.", True
        case _:
            what = f"cannot be reached: {_text(str(error) or type(error).__name__)}."
    what = what.replace(server.password, "***") if server.password else what
    return (MailRefused if is_final else AirflowException)(
        f"The mail server {server} {what} {cure}"
    )


def _is_usable(address: str) -> bool:
    return bool(address) and address.isascii() and address.isprintable() and " " not in address


def _list(refused: Refusals) -> str:
    return " ".join(f"{who}: {code} {_text(said)}." for who, (code, said) in refused.items())


def _text(said: str | bytes) -> str:
    text = said.decode(errors="replace") if isinstance(said, bytes) else said
    return " ".join(text.split()).rstrip(".")

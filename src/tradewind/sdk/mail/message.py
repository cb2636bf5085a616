"""Putting a mail together."""

import os
from collections.abc import Iterable, Mapping
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, make_msgid, parseaddr
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tradewind.model.text import storable
from tradewind.sdk.mail import addresses

Addresses = str | Iterable[str]
Files = Iterable[str | os.PathLike[str]]


def build_mime_message(
    mail_from: str | None,
    to: Addresses,
    subject: str,
    html_content: str,
    files: Files | None = None,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    custom_headers: Mapping[str, Any] | None = None,
) -> tuple[MIMEMultipart, list[str]]:
    """The message, and everybody whom it is for. No header names those in `bcc`."""
    direct, copied, hidden = map(addresses.listed, (to, cc, bcc))
    headers = {
        "Subject": subject,
        "From": mail_from and _mailbox(mail_from),
        "To": ", ".join(map(_mailbox, direct)),
        "CC": ", ".join(map(_mailbox, copied)),
        "Date": formatdate(localtime=True),
        "Message-ID": make_msgid(domain="tradewind"),  # the default would wait for DNS
    }
    message = MIMEMultipart(mime_subtype)
    given = {name: value for name, value in headers.items() if value}
    for name, value in [*given.items(), *(custom_headers or {}).items()]:
        if not name or not all("!" <= character <= "~" and character != ":" for character in name):
            raise ValueError(f"{name!r} cannot name a header. Use letters, digits and hyphens.")
        del message[name]  # a server may refuse a mail with two of one
        message[name] = _one_line(value)
    message.attach(MIMEText(storable(str(html_content)), "html", mime_charset))
    for path in [files] if isinstance(files, str) else files or ():
        message.attach(_attachment(Path(path)))
    return message, [*direct, *copied, *hidden]


def _attachment(path: Path) -> MIMEApplication:
    name = _one_line(path.name)
    part = MIMEApplication(path.read_bytes())
    part.set_param("name", name, charset=None if name.isascii() else "utf-8")
    part.add_header("Content-Disposition", "attachment", filename=name)
    part["Content-ID"] = f"<{quote(name, safe=' @+=(),')}>"  # for <img src="cid:NAME">
    return part


def _mailbox(text: str) -> str:
    """Only the name may be encoded, or no program could find the address."""
    name, address = parseaddr(text := _one_line(text))
    return formataddr((name, address)) if address and address.isascii() else text


def _one_line(value: object) -> str:
    """A line break would begin another header."""
    return " ".join(storable(str(value)).splitlines()).strip()

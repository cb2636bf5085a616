"""Sending a mail as a task."""

from collections.abc import Sequence
from typing import Any

from tradewind.sdk.context import Context
from tradewind.sdk.operator import BaseOperator


class EmailOperator(BaseOperator):
    """Sends `html_content`, which may name an `.html` template, with `files` attached."""

    template_fields: Sequence[str] = ("to", "subject", "html_content", "files")
    template_ext: Sequence[str] = (".html",)

    def __init__(
        self,
        *,
        to: Sequence[str] | str,
        subject: str,
        html_content: str,
        files: Sequence[str] | None = None,
        cc: Sequence[str] | str | None = None,
        bcc: Sequence[str] | str | None = None,
        mime_subtype: str = "mixed",
        mime_charset: str = "utf-8",
        conn_id: str | None = None,
        custom_headers: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.to, self.cc, self.bcc = to, cc, bcc
        self.subject, self.html_content, self.files = subject, html_content, files or []
        self.mime_subtype, self.mime_charset = mime_subtype, mime_charset
        self.conn_id, self.custom_headers = conn_id, custom_headers

    def execute(self, context: Context) -> None:
        from tradewind.sdk.mail.sending import send_email  # or every fork would carry smtplib

        passed = "files", "cc", "bcc", "mime_subtype", "mime_charset", "conn_id", "custom_headers"
        options = {name: getattr(self, name) for name in passed}
        send_email(self.to, self.subject, self.html_content, **options)

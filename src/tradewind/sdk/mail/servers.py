"""Which mail server to use: that of `[smtp]` as in Airflow 2, or a Connection's as in Airflow 3."""

import logging
from dataclasses import dataclass, field, replace

from tradewind.config import settings
from tradewind.config.kinds import boolean, one_of, whole
from tradewind.sdk.connections import Connection
from tradewind.sdk.exceptions import AirflowException, AirflowNotFoundException

log = logging.getLogger("airflow.task")


class NoServer(AirflowException):
    pass


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    source: str  # where a person can correct it
    is_tls: bool
    starts_tls: bool
    verifies: bool
    timeout: int
    tries: int
    user: str
    password: str = field(repr=False)
    sender: str | None = None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def find(conn_id: str | None) -> Server:
    try:
        connection = Connection.get(conn_id) if conn_id else Connection()
    except AirflowNotFoundException:
        connection = Connection()
        if conn_id != settings.EMAIL_CONN_ID.default:
            log.warning("Connection %r does not exist, so only [smtp] is used.", conn_id)
    has_login = connection.login and connection.password
    server = Server(
        host=settings.SMTP_HOST.get(),
        port=settings.SMTP_PORT.get(),
        source="the [smtp] settings",
        is_tls=settings.SMTP_SSL.get(),
        starts_tls=settings.SMTP_STARTTLS.get(),
        verifies=settings.SSL_CONTEXT.get() == "default",
        timeout=settings.SMTP_TIMEOUT.get(),
        tries=settings.SMTP_RETRY_LIMIT.get(),
        user=str(connection.login) if has_login else settings.SMTP_USER.get(),
        password=str(connection.password) if has_login else settings.SMTP_PASSWORD.get(),
    )
    if settings.SMTP_HOST.is_given():
        if connection.host not in (None, "", server.host) or connection.extra_dejson:
            log.warning(
                "Of Connection %r only the login is used, not the host or extra, as %s is set.",
                conn_id,
                settings.SMTP_HOST,
            )
        return server
    if not connection.host:
        raise NoServer(
            f"No mail server is configured. Set {settings.SMTP_HOST}, or give Connection "
            f"{conn_id or settings.EMAIL_CONN_ID.get()!r} a host."
        )
    return _of_connection(connection, server)


def sender(server: Server | None, from_email: str | None) -> str:
    if settings.SMTP_MAIL_FROM.is_given():
        return settings.SMTP_MAIL_FROM.get()
    return from_email or (server and server.sender) or settings.SMTP_MAIL_FROM.default


def _of_connection(connection: Connection, usual: Server) -> Server:
    extra = {key: str(value) for key, value in connection.extra_dejson.items() if value is not None}
    source = f"Connection {connection.conn_id!r}"
    context = extra.pop("ssl_context", settings.SSL_CONTEXT.get())
    try:
        is_tls = not boolean(extra.pop("disable_ssl", "False"))
        server = replace(
            usual,
            host=str(connection.host),
            port=connection.port or (465 if is_tls else 25),
            source=source,
            is_tls=is_tls,
            starts_tls=not boolean(extra.pop("disable_tls", "False")),
            verifies=one_of("default", "none")(context) == "default",
            timeout=whole(1)(extra.pop("timeout", str(usual.timeout))),
            tries=whole(0)(extra.pop("retry_limit", str(usual.tries))),
            sender=extra.pop("from_email", None),
        )
    except ValueError as error:
        raise AirflowException(f"A value in the extra of {source} must be {error}.") from None
    if extra:
        log.warning("%s in the extra of %s has no effect.", ", ".join(extra), source)
    return server

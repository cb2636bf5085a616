from support.receivers import authority, mail_server, webhook  # noqa: F401

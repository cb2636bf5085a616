"""The secrets that any task can print without asking for them: in settings and its environment."""

import os
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from tradewind.config import setting, settings, sources
from tradewind.model.secrets import known
from tradewind.sdk.connections import Connection, secrets_of
from tradewind.sdk.masking import mask_exactly, passwords_in, secrets_in

_SECRET_ENDINGS = ("password", "secret", "secret_key", "secret_access_key", "token", "api_key")


def learn() -> None:
    """Runs no command and none of the user's code, so a service may call it as it starts."""
    known.add(_of_environment())
    for name in set(sources.names_given()):
        if found := sources.find([name]):
            known.add(_of_setting(name, found.text))
    setting.on_fetched = lambda name, text: mask_exactly(_of_setting(name, text))


def _of_environment() -> Iterator[str]:
    for variable, text in os.environ.items():
        prefix, kind, name = [*variable.split("_", 2), "", ""][:3]
        if prefix in sources.PREFIXES and kind == "VAR":
            yield from secrets_in(text, name)
        elif prefix in sources.PREFIXES and kind == "CONN":
            try:
                yield from secrets_of(Connection.from_text(text, name))
            except Exception:  # whichever part of it is the password
                yield from secrets_in(text)
        elif prefix not in sources.PREFIXES or kind:  # `AIRFLOW__…` is a setting
            yield from _by_name(variable, text)


def _of_setting(name: sources.Name, text: str) -> list[str]:
    declared = setting.named(name)
    if declared in (settings.DATABASE_URL, settings.REPLICA_URL):
        with suppress(ValueError):
            url = urlsplit(text)
            password = url.password or ""
            return secrets_in([password, unquote(password), dict(parse_qsl(url.query))])
    if declared is settings.FERNET_KEY:
        return secrets_in(text.split(","))
    if declared is settings.WEBHOOK_HEADER:
        return secrets_in(text.split()[-1:])
    if declared in (settings.SECRETS_BACKEND_KWARGS, settings.WORKERS_BACKEND_KWARGS):
        return secrets_in(text, "kwargs")
    if declared:
        return secrets_in(text if declared.secret else passwords_in(text))
    is_a_secrets_name = (name[0], name[1].removesuffix("_secret")) in setting.DECLARED
    return [] if is_a_secrets_name else _by_name(name[1], text)


def _by_name(name: str, text: str) -> list[str]:
    return secrets_in(text if name.lower().endswith(_SECRET_ENDINGS) else passwords_in(text))

"""`airflow.configuration.conf`: reading any setting, also those that only DAGs know."""

import json
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from pkgutil import resolve_name
from typing import Any

import tradewind.config.settings  # noqa: F401  (declares the settings, and so their defaults)
from tradewind.config import sources
from tradewind.config.kinds import boolean
from tradewind.config.setting import DECLARED, named
from tradewind.config.sources import Found, Name
from tradewind.sdk import providers
from tradewind.sdk.airflow_defaults import DEFAULTS, spellings
from tradewind.sdk.exceptions import AirflowConfigException
from tradewind.sdk.unset import NOTSET

log = logging.getLogger(__name__)

_SECRET_WORDS = ("password", "secret", "token", "fernet_key", "broker_url", "result_backend")


class Configuration:
    def __init__(self) -> None:
        self._set_by_code: dict[Name, str] = {}

    def get(
        self, section: str, key: str, fallback: Any = NOTSET, *, suppress_warnings: bool = True
    ) -> Any:
        """Reading never warns, so there is nothing to suppress."""
        return self._read(section, key, fallback, str)

    def get_mandatory_value(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        return self.get(section, key, NOTSET if fallback is None else fallback)

    def getboolean(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        return self._read(section, key, fallback, boolean)

    def getint(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        return self._read(section, key, fallback, int)

    def getfloat(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        return self._read(section, key, fallback, float)

    def getjson(self, section: str, key: str, fallback: Any = None) -> Any:
        return self._read(section, key, fallback, lambda t: json.loads(t) if t else fallback)

    def getlist(self, section: str, key: str, delimiter: str = ",", fallback: Any = NOTSET) -> Any:
        return self._read(
            section, key, fallback, lambda text: [item.strip() for item in text.split(delimiter)]
        )

    def get_mandatory_list_value(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        return self.getlist(section, key, fallback=NOTSET if fallback is None else fallback)

    def getenum(
        self, section: str, key: str, enum_class: type[Enum], fallback: Any = NOTSET
    ) -> Any:
        """The member of that name. `fallback` is a name too."""
        members = enum_class.__members__
        name = self.get(section, key, fallback)
        if name not in members and fallback not in members:
            raise AirflowConfigException(
                f"[{section}] {key} must be one of {', '.join(members)}, not {name!r}."
            )
        return members[name if name in members else fallback]

    def getimport(self, section: str, key: str, fallback: Any = NOTSET) -> Any:
        path = self.get(section, key, fallback)
        try:
            return resolve_name(path) if path else None
        except (AttributeError, ImportError, ValueError) as error:
            raise AirflowConfigException(
                f"[{section}] {key} names {path!r}, which cannot be imported: {error}"
            ) from None

    def getsection(self, section: str) -> dict[str, Any] | None:
        """Values that look like numbers or switches come as such."""
        return {key: _typed(text) for key, text in self.items(section)} or None

    def items(self, section: str) -> list[tuple[str, str]]:
        return [(key, self.get(section, key)) for key in self.options(section)]

    def __getitem__(self, section: str) -> dict[str, str]:
        if not self.has_section(section):
            raise KeyError(section)
        return dict(self.items(section))

    def sections(self) -> list[str]:
        return list(dict.fromkeys(section for section, _ in self._names()))

    def options(self, section: str) -> list[str]:
        keys = (key for name, key in self._names() if name == section.lower())
        return [key for key in keys if self.has_option(section, key)]

    def has_option(self, section: str, option: str) -> bool:
        return self._find(section, option) is not None

    def has_section(self, section: str) -> bool:
        return bool(self.options(section))

    __contains__ = has_section

    def as_dict(
        self, display_source: bool = False, display_sensitive: bool = False
    ) -> dict[str, dict[str, Any]]:
        listing: dict[str, dict[str, Any]] = {}
        for section, key in self._names():
            if found := self._find(section, key):
                hidden = not display_sensitive and _is_secret((section, key))
                text = "< hidden >" if hidden else found.text
                listing.setdefault(section, {})[key] = (
                    (text, found.source) if display_source else text
                )
        return listing

    def set(self, section: str, option: str, value: str) -> None:
        """Change what `conf` reads in this process."""
        name = section.lower(), option.lower()
        if setting := named(name):
            log.warning(
                "conf.set does not change how Tradewind obeys %s. Set it in tradewind.cfg.", setting
            )
        self._set_by_code[name] = value

    def add_section(self, section: str) -> None:
        """`set` makes the section that it needs."""

    def _names(self) -> list[Name]:
        return sorted({*DECLARED, *DEFAULTS, *sources.names_given(), *self._set_by_code})

    def _find(self, section: str, key: str) -> Found | None:
        name = section.lower(), key.lower()
        if name in self._set_by_code:
            return Found(self._set_by_code[name], "conf.set")
        if setting := named(name):
            # Airflow has no value at all for these, and mail code tests for that.
            is_optional = setting.section in ("email", "smtp") and not setting.default
            return setting.given() if is_optional else setting.found()
        names = spellings(name)
        default = next((DEFAULTS[each] for each in names if each in DEFAULTS), None)
        if found := sources.find(names):
            return found
        # Finding the providers is dear, and it is they that read their own settings.
        if default is None and "airflow.providers" in sys.modules:
            default = providers.default_of_setting(*name)
        if default is None:
            return None
        return Found(default.replace("{home}", str(sources.home())), "default")

    def _read(self, section: str, key: str, fallback: Any, parse: Callable[[str], Any]) -> Any:
        found = self._find(section, key)
        if found is None and fallback is not NOTSET:
            return fallback
        if found is None:
            raise AirflowConfigException(
                f"[{section}] {key} is not set. "
                f"Set AIRFLOW__{section.upper()}__{key.upper()}, or give a fallback."
            )
        try:
            return parse(found.text)
        except ValueError as error:
            raise AirflowConfigException(
                f"[{section}] {key} cannot be read: {error}. Correct it in {found.source}."
            ) from None


def _is_secret(name: Name) -> bool:
    setting = named(name)
    return setting.secret if setting else any(word in name[1] for word in _SECRET_WORDS)


def _typed(text: str) -> str | float | bool:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "t": True, "false": False, "f": False}.get(text.lower(), text)


conf = Configuration()

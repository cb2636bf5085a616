"""The provider packages that are installed, and what each says that it offers."""

import logging
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

PACKAGE_PREFIX = "apache-airflow-providers-"
MODULE_PREFIX = "airflow.providers."
# Tradewind's own operators are served in its place.
STANDARD = f"{PACKAGE_PREFIX}standard"
# The first words of the providers whose names have two.
_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")

log = logging.getLogger(__name__)


class Provider(NamedTuple):
    package: str
    version: str
    data: Mapping[str, Any]


def installed() -> tuple[Provider, ...]:
    return _installed_on(tuple(sys.path))


def declared(topic: str) -> Iterator[Any]:
    """What the providers list under one heading of their descriptions."""
    for provider in installed():
        yield from provider.data.get(topic, ())


def default_of_setting(section: str, key: str) -> str | None:
    for provider in installed():
        options = provider.data.get("config", {}).get(section, {}).get("options", {})
        if (default := options.get(key, {}).get("default")) is not None:
            return str(default)
    return None


def install_command(provider: str) -> str:
    """`provider` is as in its import path, such as `cncf.kubernetes`."""
    return f"tradewind providers install {provider.replace('.', '-')}"


def owner_of(module: str) -> str | None:
    """The provider that would hold a module, such as `cncf.kubernetes`."""
    if not module.startswith(MODULE_PREFIX):
        return None
    words = module.removeprefix(MODULE_PREFIX).split(".")
    if words[0] in _FAMILIES:
        return ".".join([*words, "NAME"][:2])
    return None if words[0] == "standard" else words[0]


def advice_on_absence(error: BaseException, wanted: str | None = None) -> str | None:
    """How to install a provider whose absence is the error. `wanted` is the whole path."""
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if not missing or not (provider := owner_of(wanted or missing)):
        return None
    if not f"{MODULE_PREFIX}{provider}.".startswith(f"{missing}."):
        return None
    return f"The provider {provider} is not installed. Run: {install_command(provider)}"


@cache
def _installed_on(path: tuple[str, ...]) -> tuple[Provider, ...]:
    from importlib.metadata import entry_points

    found = []
    for entry in entry_points(group="apache_airflow_provider"):
        assert entry.dist
        package = entry.dist.name.lower().replace("_", "-")
        if package == STANDARD:
            continue
        try:
            found.append(Provider(package, entry.dist.version, entry.load()()))
        except Exception as error:  # it must not take the other providers with it
            log.warning("The provider %s cannot be loaded: %r. Install it again.", package, error)
    return tuple(sorted(found, key=lambda provider: provider.package))

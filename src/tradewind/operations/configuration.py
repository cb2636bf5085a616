"""The settings in force, and those that are given but have no effect."""

import difflib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tradewind.bundles import declarations
from tradewind.config import settings, sources
from tradewind.config.setting import DECLARED, Setting, bare
from tradewind.loader import places
from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.telemetry import exporters

HIDDEN = "< hidden >"
_NAMED_IN_A_WARNING = 5


class InForce(NamedTuple):
    setting: Setting[Any]
    text: str
    source: str


def listed(section: str | None = None, *, with_secrets: bool = False) -> list[InForce]:
    chosen = [each for (its, _), each in sorted(DECLARED.items()) if section in (None, its)]
    if section and not chosen:
        sections = {its for its, _ in DECLARED}
        raise TradewindError(f"There is no section {section!r}.{did_you_mean(section, sections)}")
    found = [InForce(setting, *setting.found()) for setting in chosen]
    hide = {each.setting for each in found if each.setting.secret and each.source != "default"}
    return [e._replace(text=HIDDEN) if e.setting in hide and not with_secrets else e for e in found]


def value(section: str, key: str) -> str:
    """Also of a setting that only DAGs or providers read."""
    name = section.strip().lower(), key.strip().lower()
    if setting := by_any_name().get(name):
        return setting.as_read(setting.found().text)
    if found := sources.find([name]):
        return found.text
    nearest = did_you_mean(" ".join(name), map(" ".join, DECLARED))
    raise TradewindError(f"There is no setting [{section}] {key}.{nearest}")


def unused() -> list[sources.Name]:
    given = {
        name for name in sources.names_given() if name[0] != settings.SENTINEL_ARGUMENTS.section
    }
    if not (names := given - by_any_name().keys()):
        return []
    of_providers = _report_of("tradewind.operations.provider_settings") or ()
    return sorted(names - set(map(tuple, of_providers)))


def check() -> list[str]:
    """Raise for a setting that is wrong, and return warnings about those that have no effect."""
    for setting in DECLARED.values():
        setting.get()
    declarations.declared()
    if settings.DEFAULT_TIMEZONE.given():
        from tradewind.sdk.timezone import default_timezone

        default_timezone()
    of_settings = *_of_unused_settings(), *of_quotes_and_comments(), *exporters.check()
    return [*of_settings, *_of_files(), *_of_mail_templates(), *of_extensions()]


def of_quotes_and_comments() -> Iterator[str]:
    """In free text they count, as in Airflow, since a password may have them."""
    for setting in DECLARED.values():
        suffix, found = setting.written()
        if found and not suffix and bare(found.text) != found.text:
            with suppress(ValueError):
                if setting.parse(found.text) != setting.parse(bare(found.text)):
                    yield (
                        f"The quotes or the comment in {setting} are taken as part of its value. "
                        f"If they are not, remove them in {found.source}."
                    )


def of_extensions() -> list[str]:
    """Warnings about plugins, policies and the XCom backend, which another process loads."""
    if not places.has_extensions():
        return []
    if (warnings := _report_of("tradewind.loader.inspection")) is not None:
        return warnings
    return [
        "Importing the cluster policies, the plugins or the XCom backend hangs or kills "
        "its process. See `tradewind dags list-import-errors`."
    ]


def _report_of(module: str) -> list[Any] | None:
    """What a module that imports others' code prints. None if its process hangs or dies."""
    command = [sys.executable, "-P", "-m", module]
    # Not a pipe, which a process that a plugin has started could hold open.
    with tempfile.TemporaryFile() as report:
        try:
            limit = max(settings.IMPORT_TIMEOUT.get(), 0) or None
            quiet = subprocess.DEVNULL
            subprocess.run(command, stdin=quiet, stdout=report, stderr=quiet, timeout=limit)
            report.seek(0)
            return list(json.load(report))
        except (subprocess.TimeoutExpired, ValueError):
            return None


def _of_files() -> Iterator[str]:
    for variable in (f"{prefix}_CONFIG" for prefix in sources.PREFIXES):
        if (path := os.environ.get(variable)) and not Path(path).exists():
            yield f"{variable} names {path}, which does not exist. Correct it, or unset it."


def _of_mail_templates() -> Iterator[str]:
    for setting in (settings.SUBJECT_TEMPLATE, settings.CONTENT_TEMPLATE):
        if (path := setting.get()) and not os.access(Path(path).expanduser(), os.R_OK):
            yield f"{setting} names {path}, which cannot be read. Correct it, or unset it."


def _of_unused_settings() -> list[str]:
    if not (names := [f"[{section}] {key}" for section, key in unused()]):
        return []
    known = [str(setting) for setting in DECLARED.values()]
    typos = [
        f"The setting {name} has no effect. Did you mean {nearest}?"
        for name in names
        for nearest in difflib.get_close_matches(name, known, n=1, cutoff=0.93)
    ]
    shown = ", ".join(names[:_NAMED_IN_A_WARNING])
    if len(names) > _NAMED_IN_A_WARNING:
        shown += f" and {len(names) - _NAMED_IN_A_WARNING} more (`tradewind config list --unused`)"
    return [f"Tradewind does not use {shown}.", *typos, *_of_the_cache()]


def _of_the_cache() -> list[str]:
    found = sources.find([("secrets", "use_cache")])
    if not found or found.text.lower() in ("", "false"):
        return []
    return ["[secrets] use_cache has no effect: each lookup asks the secrets backend."]


def by_any_name() -> dict[sources.Name, Setting[Any]]:
    return {
        (section, key + suffix): setting
        for name, setting in DECLARED.items()
        for section, key in (name, *setting.formerly)
        for suffix in setting.suffixes
    }

"""What becomes of each setting that is given. No verdict quotes a value."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tradewind.config import sources
from tradewind.config.setting import DECLARED, Setting
from tradewind.model.errors import TradewindError
from tradewind.operations import configuration
from tradewind.operations.checking.report import SettingVerdict

_SURELY_A_TYPO = 0.93
_OTHER_SIGN_IN = re.compile(rb"^AUTH_TYPE\s*=\s*(AUTH_(?!DB)\w+)", re.MULTILINE)


@cache
def wrong() -> dict[Setting[Any], str]:
    """Those with which Tradewind would not start, and why."""
    found = {}
    for setting in DECLARED.values():
        try:
            setting.value_of(setting.found().text)
        except ValueError as expected:
            found[setting] = f"It must be {expected}."
        except TradewindError as error:
            found[setting] = str(error)
    return found


def judge() -> list[SettingVerdict]:
    unused, declared = set(configuration.unused()), configuration.by_any_name()
    verdicts = []
    for name in sorted(set(sources.names_given())):
        if name in unused:
            verdicts.append(_of_unused(name))
        elif name in declared and declared[name] in wrong():
            verdicts.append(SettingVerdict(*name, "wrong", wrong()[declared[name]]))
        else:
            verdicts.append(SettingVerdict(*name, "honoured"))
    return verdicts


def of_sign_in() -> Iterator[str]:
    """Airflow keeps the way of signing in outside its settings."""
    given = sources.find([("fab", "config_file"), ("webserver", "config_file")])
    file = Path(given.text) if given and given.text else sources.home() / "webserver_config.py"
    with suppress(OSError):
        if way := _OTHER_SIGN_IN.search(file.read_bytes()):
            yield (
                f"{file} is not read, so its {way[1].decode()} has no effect. People sign in with "
                "a password, a token or OpenID Connect. See [oidc] and `tradewind users`."
            )


def _of_unused(name: sources.Name) -> SettingVerdict:
    spelt, found = " ".join(name), sources.find([name])
    text = found.text if found else ""
    for entry in _table()["unsupported"]:
        if _matches(entry["names"], spelt):
            if text and not _matches(entry.get("off", "false"), text):
                return SettingVerdict(*name, "unsupported", entry["instead"])
            return SettingVerdict(*name, "needless", "It asks for nothing that Tradewind lacks.")
    known = [key for section, key in DECLARED if section == name[0]]
    if meant := difflib.get_close_matches(name[1], known, n=1, cutoff=_SURELY_A_TYPO):
        return SettingVerdict(*name, "unsupported", f"It has no effect. Did you mean {meant[0]}?")
    for entry in _table()["needless"]:
        if _matches(entry["names"], spelt):
            return SettingVerdict(*name, "needless", entry["because"])
    if not text:
        return SettingVerdict(*name, "needless", "It is empty.")
    reason = "Tradewind does not know it. Your own code can still read it from `conf`."
    return SettingVerdict(*name, "unsupported", reason)


def _matches(patterns: str, text: str) -> bool:
    lines = filter(None, map(str.strip, patterns.splitlines()))
    return any(re.fullmatch(line, text, re.IGNORECASE | re.DOTALL) for line in lines)


@cache
def _table() -> dict[str, list[dict[str, str]]]:
    return tomllib.loads(Path(__file__).with_name("unused_settings.toml").read_text("utf-8"))

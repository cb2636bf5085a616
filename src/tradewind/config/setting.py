"""A typed setting, and the parsers of its text."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from tradewind.config.sources import ConfigError, Found, Name, absolute, find, home
from tradewind.model.errors import TradewindError

T = TypeVar("T")

COMMAND_TIMEOUT = 30
DECLARED: dict[Name, "Setting[Any]"] = {}

_COMMENT = re.compile(r"\s+[#;].*")
_QUOTED = re.compile(r"""(["']).+\1""")

# Told of each secret that a `KEY_cmd` or a `KEY_secret` gives, so that it can be masked.
on_fetched: Callable[[Name, str], None] | None = None
# True in the process that fetches a `KEY_secret`, which must not start another such.
is_fetching = False


@dataclass(frozen=True)
class Setting(Generic[T]):
    section: str
    key: str
    parse: Callable[[str], T]  # raises ValueError, saying what it expects
    default: str  # `{home}` stands for the home folder
    help: str
    formerly: tuple[Name, ...] = ()  # its names in older Airflow releases
    secret: bool = False  # hidden in listings; `KEY_cmd` or `KEY_secret` may say where it is

    def __post_init__(self) -> None:
        DECLARED[self.section, self.key] = self

    def __str__(self) -> str:
        return f"[{self.section}] {self.key}"

    def get(self) -> T:
        text, source = self.found()
        try:
            return self.value_of(text)
        except ValueError as error:
            shown = "" if self.secret else f", not {text!r}"
            raise ConfigError(f"{self} must be {error}{shown}. Correct it in {source}.") from None

    def value_of(self, text: str) -> T:
        return self.parse(self.as_read(text))

    def as_read(self, text: str) -> str:
        """Quotes and a comment are dropped only where they cannot be part of the value."""
        if (without := bare(text)) != text:
            try:
                self.parse(text)
            except ValueError:
                return without
        return text

    def given(self) -> Found | None:
        """What the user set, if anything. An empty value counts as not set."""
        suffix, found = self.written()
        if not (found and suffix):
            return found
        text = self._output_of(found) if suffix == "_cmd" else _from_backend(str(self), found)
        if on_fetched:
            on_fetched((self.section, self.key), text)
        return Found(text, found.source)

    def is_given(self) -> bool:
        """Runs no command, so a loop that must not wait may ask."""
        return self.written()[1] is not None

    def is_fetched(self) -> bool:
        """Whether a `KEY_cmd` or a `KEY_secret` gives it."""
        return bool(self.written()[0])

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("", "_cmd", "_secret") if self.secret else ("",)

    def written(self) -> tuple[str, Found | None]:
        """The first of `KEY`, `KEY_cmd` and `KEY_secret` that is set: its suffix and its text."""
        names = [(self.section, self.key), *self.formerly]
        for suffix in self.suffixes:
            if (found := find([(section, key + suffix) for section, key in names])) and found.text:
                return suffix, found
        return "", None

    def found(self) -> Found:
        if given := self.given():
            return given
        text = self.default
        return Found(text.replace("{home}", str(home())) if "{home}" in text else text, "default")

    def _output_of(self, command: Found) -> str:
        import shlex
        import subprocess

        try:
            words = shlex.split(command.text)
            return subprocess.check_output(words, text=True, timeout=COMMAND_TIMEOUT).strip()
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise ConfigError(f"{self}_cmd, from {command.source}, {_fault(error)}.") from None


@cache
def _from_backend(setting: str, name: Found) -> str:
    """Remembered, as it takes a child process: a backend is the user's code."""
    what = f"{setting}_secret, from {name.source},"
    if is_fetching:
        raise ConfigError(f"{what} is needed by the secrets backend itself. Use {setting}_cmd.")
    try:
        text = resolve_name("tradewind.processes.secrets_child:ask_child")("get_config", name.text)
    except TradewindError as error:
        raise ConfigError(f"{what} cannot be read. {error}") from None
    if not text:  # Airflow would go on with the default, which is another database
        raise ConfigError(
            f"{what} names {name.text!r}, which the secrets backend does not give. Store it "
            "there, or correct [secrets] backend and its kwargs."
        )
    return str(text).strip()


def _fault(error: Exception) -> str:
    """Without the command's arguments, among which may be a token."""
    if status := getattr(error, "returncode", None):
        return f"failed with exit code {status}"
    if seconds := getattr(error, "timeout", None):
        return f"failed to end in {seconds:g} s"
    return f"failed: {error}"


def bare(text: str) -> str:
    """Without a comment after it, or quotes around it."""
    text = _COMMENT.sub("", text)
    return text[1:-1] if _QUOTED.fullmatch(text) else text


def boolean(text: str) -> bool:
    word = text.partition("#")[0].strip().lower()
    if word not in ("true", "t", "1", "yes", "on", "false", "f", "0", "no", "off"):
        raise ValueError("True or False")
    return word in ("true", "t", "1", "yes", "on")


def whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.removeprefix("-").isdecimal() or int(text) < least:
            raise ValueError(f"a whole number from {least} up")
        return int(text)

    return parse


def seconds(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError("a number of seconds")


def folder(text: str) -> Path:
    return absolute(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error:
        raise ValueError("a regular expression") from None


def patterns(text: str) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(re.compile(p.strip(), re.IGNORECASE) for p in text.split(",") if p.strip())
    except re.error:
        raise ValueError("regular expressions, with commas between them") from None


def port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise ValueError("a port, from 1 to 65535")
    return int(text)


def web_address(text: str) -> str:
    if text and not re.fullmatch(
        r"https?://([^\s/?#]*@)?(\[[\w:.%]+\]|[^\s/?#:@]+)(:\d{1,5})?([/?#]\S*)?",
        text,
        re.IGNORECASE,
    ):
        raise ValueError("a URL that begins with https:// or http://, and whose port is a number")
    return text


def header(text: str) -> dict[str, str]:
    if not text:
        return {}
    if not (match := re.fullmatch(r"([\w-]+): *([!-~][ -~]*)", text, re.ASCII)):
        raise ValueError("one line of the form `Name: value`")
    return {match[1]: match[2]}


def words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (word.strip().lower() for word in text.split(","))))


def names(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def template(*fields: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if re.search(r"[{}]", re.sub(rf"\{{({'|'.join(fields)})\}}", "", text)):
            raise ValueError(f"a text whose fields, in braces, are among {', '.join(fields)}")
        return text

    return parse


def json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text or "{}"), dict):
            return value
    except ValueError:
        pass
    raise ValueError("a JSON object")


def fernet_keys(text: str) -> tuple[str, ...]:
    keys = tuple(text.replace(",", " ").split())
    if not all(re.fullmatch(r"[\w+/-]{43}=", key, re.ASCII) for key in keys):
        raise ValueError("32 bytes in base64, as from `openssl rand -base64 32`, or several such")
    return keys


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        for choice in choices:
            if text.lower() == choice.lower():
                return choice
        *others, last = filter(None, choices)
        raise ValueError(f"{', '.join(others)} or {last}")

    return parse

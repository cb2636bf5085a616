"""A typed setting, and the finding of its value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from tradewind.config.sources import ConfigError, Found, Name, find, home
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
    parse: Callable[[str], T]  # see `kinds`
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


def named(name: Name) -> Setting[Any] | None:
    """The setting that has this name, or once had it."""
    return DECLARED.get(name) or next((s for s in DECLARED.values() if name in s.formerly), None)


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

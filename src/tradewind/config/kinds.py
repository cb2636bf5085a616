"""The kinds of value that a setting can have.

Each parses a text, or raises a `ValueError` that completes "It must be ...".
"""

import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tradewind.config.sources import absolute

# Longer times than these would overflow a date or a timer.
MOST_SECONDS, MOST_DAYS = 10**9, 100_000


def boolean(text: str) -> bool:
    word = text.partition("#")[0].strip().lower()
    if word not in ("true", "t", "1", "yes", "on", "false", "f", "0", "no", "off"):
        raise ValueError("True or False")
    return word in ("true", "t", "1", "yes", "on")


def whole(least: int, most: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.removeprefix("-").isdecimal() or int(text) < least:
            raise ValueError(f"a whole number from {least} up")
        if int(text) > most:
            raise ValueError(f"at most {most:,}")
        return int(text)

    return parse


def seconds(text: str) -> float:
    try:
        if abs(value := float(text)) <= MOST_SECONDS:
            return value
    except ValueError:
        pass
    raise ValueError(f"a number of seconds, at most {MOST_SECONDS:,}")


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
    keys = names(text)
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

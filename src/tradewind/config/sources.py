"""Where a setting's text comes from.

In order: `TRADEWIND__SECTION__KEY`, `AIRFLOW__SECTION__KEY`, `tradewind.cfg`, `airflow.cfg`.
"""

import configparser
import os
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from tradewind.model.errors import TradewindError

PREFIXES = ("TRADEWIND", "AIRFLOW")
SCRATCH = "TRADEWIND_SCRATCH"  # how `check` tells its children to leave the home alone

Name = tuple[str, str]  # section, key


class ConfigError(TradewindError):
    pass


class Found(NamedTuple):
    text: str
    source: str


def celery_folder() -> Path:
    """It holds the spools of Celery workers."""
    return home() / "celery"


def home() -> Path:
    return absolute(
        os.environ.get("TRADEWIND_HOME") or os.environ.get("AIRFLOW_HOME") or "~/tradewind"
    )


def absolute(text: str) -> Path:
    return _path(text) if text.startswith("/") else Path(text).expanduser().absolute()


@lru_cache
def _path(*parts: str | Path) -> Path:
    """Making paths, and hashing new ones, would be most of the cost of reading a setting."""
    return Path(*parts)


def scratch() -> Path:
    """Under it is kept what an import can make again."""
    return Path(os.environ.get(SCRATCH) or home())


def find(names: Sequence[Name]) -> Found | None:
    """The value from the first source that has any of these spellings of one setting."""
    for prefix in PREFIXES:
        for section, key in names:
            variable = f"{prefix}__{section.replace('.', '_')}__{key}".upper()
            if variable in os.environ:
                return Found(_expand(os.environ[variable]), variable)
    for path in files():
        for section, key in names:
            if (text := _read(path).get((section.lower(), key.lower()))) is not None:
                return Found(_expand(text), str(path))
    return None


def names_given() -> Iterator[Name]:
    """Every setting that some source mentions, whether or not Tradewind knows it."""
    for variable in os.environ:
        prefix, *name = variable.split("__", 2)
        if prefix in PREFIXES and len(name) == 2:
            yield name[0].lower(), name[1].lower()
    for path in files():
        yield from _read(path)


def _expand(text: str) -> str:
    return os.path.expandvars(text.strip())


def files() -> Iterator[Path]:
    folder = home()
    for prefix in PREFIXES:
        given = os.environ.get(f"{prefix}_CONFIG")
        yield _path(given) if given else _path(folder, f"{prefix.lower()}.cfg")


@cache
def _read(path: Path) -> dict[Name, str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), source=str(path))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except configparser.ParsingError as error:  # whose own message quotes the line
        line = getattr(error, "lineno", None) or error.errors[0][0]
        raise ConfigError(
            f"Cannot read the settings in {path}: line {line} is not KEY = VALUE under a [SECTION]."
        ) from None
    except (OSError, configparser.Error) as error:
        raise ConfigError(f"Cannot read the settings in {path}: {error}") from None
    # Airflow's files write a percent sign twice.
    return {
        (section.strip().lower(), key): text.replace("%%", "%")
        for section in parser.sections()
        for key, text in parser.items(section)
    }

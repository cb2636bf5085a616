"""The keys that encrypt secrets: those of the settings, then those of a file in the home."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tradewind.config import settings, sources
from tradewind.protocol.runtime import RequestFailed
from tradewind.store.disk import sync

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet


class KeyTrouble(RequestFailed):
    pass


def file() -> Path:
    return sources.home() / "fernet.key"


def cipher() -> "MultiFernet | None":
    """It encrypts with the first key. The file is read each time, as a rotation changes it."""
    try:
        keys = _configured(settings.FERNET_KEY.written()) + _in_file()
    except sources.ConfigError as error:
        raise KeyTrouble(str(error)) from None
    return _cipher_of(keys) if keys else None


def generate(*, beside_others: bool = False) -> None:
    """Of two processes that make the first key at once, one wins, and both use that."""
    from cryptography.fernet import Fernet

    path, keys = file(), (Fernet.generate_key().decode(), *_in_file())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "w") as stream:
                stream.write("".join(f"{key}\n" for key in keys))
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(FileExistsError):
                (os.replace if beside_others else os.link)(draft, path)
        sync(path.parent)  # the database must not outlive the key to what it holds
    except OSError as error:
        raise KeyTrouble(
            f"Cannot write a key to {path}: {error.strerror}. Set {settings.FERNET_KEY} instead."
        ) from None


@cache
def _configured(_written: object) -> tuple[str, ...]:
    """Remembered for as long as the setting is the same, since it may run a command."""
    return settings.FERNET_KEY.get()


def _in_file() -> tuple[str, ...]:
    try:
        keys = settings.FERNET_KEY.parse(file().read_text(errors="replace"))
    except FileNotFoundError:
        return ()
    except OSError as error:
        raise KeyTrouble(
            f"Cannot read the key in {file()}: {error.strerror}. Run Tradewind as the file's "
            f"owner, or move the key to {settings.FERNET_KEY}."
        ) from None
    except ValueError:
        keys = ()
    if not keys:
        raise KeyTrouble(f"{file()} does not hold a Fernet key. Restore it from a backup.")
    return keys


@cache
def _cipher_of(keys: tuple[str, ...]) -> "MultiFernet":
    from cryptography.fernet import Fernet, MultiFernet

    return MultiFernet(map(Fernet, keys))

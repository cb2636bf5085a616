"""Which store the settings name. As in Airflow, a bucket goes before an index."""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any

from tradewind.archive.buckets import BucketStore
from tradewind.archive.documents import Dialect
from tradewind.archive.stores import Sink, Source
from tradewind.archive.sweeper import Sweeper
from tradewind.config import settings
from tradewind.config.setting import DECLARED, Setting
from tradewind.config.sources import ConfigError
from tradewind.logs import structured

_EXTRAS = {"s3": ("boto3", "s3"), "gs": ("google.auth", "gcs")}


def check() -> list[str]:
    """Raise if logs could not be shipped, and return warnings about settings with no effect."""
    dialect = Dialect()
    if settings.REMOTE_LOGGING.get():
        _check_bucket() if settings.REMOTE_LOG_FOLDER.get() else _check_index(dialect)
    warnings = [f"{setting} has no effect: {why}." for setting, why in _idle(dialect)]
    if unknown := [name for name in structured.fields() if name not in structured.OF_TASKS]:
        warnings.append(
            f"Tasks' lines have no {', '.join(unknown)}. Choose json_fields from "
            f"{', '.join(structured.OF_TASKS)}."
        )
    return warnings


def sink() -> Sink:
    if settings.REMOTE_LOG_FOLDER.get():
        return _bucket()
    from tradewind.archive.index import IndexWriter
    from tradewind.archive.stdout import Stdout

    dialect = Dialect()
    if not dialect.writes_stdout:
        return IndexWriter(dialect)
    return Stdout(dialect, after=IndexWriter(dialect) if dialect.writes_index else None)


def sweeper() -> Sweeper | None:
    readable = source() if settings.DELETE_LOCAL_LOGS.get() else None
    return Sweeper(readable) if readable else None


@cache
def source() -> Source | None:
    if not settings.REMOTE_LOGGING.get():
        return None
    if settings.REMOTE_LOG_FOLDER.get():
        _check_bucket()
        return _bucket()
    from tradewind.archive.index_reading import IndexReader

    return IndexReader(dialect) if (dialect := Dialect()).host else None


def _bucket() -> BucketStore:
    from tradewind.archive.gcs import GoogleBucket
    from tradewind.archive.s3 import S3Bucket

    scheme, name, folder = _place()
    return BucketStore(S3Bucket(name) if scheme == "s3" else GoogleBucket(name), folder)


def _place() -> tuple[str, str, str]:
    scheme, _, rest = settings.REMOTE_LOG_FOLDER.get().partition("://")
    name, _, folder = rest.partition("/")
    return scheme, name, folder.strip("/")


def _check_bucket() -> None:
    scheme, name, _ = _place()
    if scheme not in _EXTRAS or not name:
        text, where = settings.REMOTE_LOG_FOLDER.found()
        raise ConfigError(
            f"{settings.REMOTE_LOG_FOLDER} must be s3://BUCKET/FOLDER or gs://BUCKET/FOLDER, not "
            f"{text!r}. Correct it in {where}."
        )
    module, extra = _EXTRAS[scheme]
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise ConfigError(
            f"Logs in {scheme}:// need {module}. Run: pip install 'tradewind[{extra}]'"
        )


def _check_index(dialect: Dialect) -> None:
    straight = dialect.setting_to_write_index
    if not (dialect.writes_index or dialect.writes_stdout):
        raise ConfigError(
            f"{settings.REMOTE_LOGGING} is on, but logs have nowhere to go. Set "
            f"{settings.REMOTE_LOG_FOLDER}, {straight} or {dialect.setting('write_stdout')}."
        )
    if dialect.writes_index and not dialect.host:
        raise ConfigError(f"{straight} is on, but there is no {dialect.setting('host')}. Set it.")
    if dialect.host:
        from tradewind.archive.index import Cluster

        Cluster(dialect)  # which refuses a bad URL or file of authorities, and connects to nothing


def _idle(dialect: Dialect) -> Iterator[tuple[Setting[Any], str]]:
    """Of those that differ from their default, as an airflow.cfg may list them all."""
    is_on, scheme = settings.REMOTE_LOGGING.get(), _place()[0]
    uses: dict[Setting[Any], object] = {
        settings.REMOTE_LOG_FOLDER: scheme,
        settings.REMOTE_LOG_CONN_ID: scheme,
        settings.ENCRYPT_S3_LOGS: scheme == "s3",
        settings.GOOGLE_KEY_PATH: scheme == "gs",
        settings.DELETE_LOCAL_LOGS: scheme or dialect.host,
    }
    is_used = {setting: bool(used) for setting, used in uses.items()}
    for (section, key), setting in DECLARED.items():
        if section.startswith(structured.SECTIONS) and key != "json_fields":
            is_used[setting] = not scheme and section.startswith(dialect.section)
    why = "logs go elsewhere" if is_on else f"{settings.REMOTE_LOGGING} is off"
    for setting, used in is_used.items():
        if not (is_on and used) and setting.get() != setting.parse(setting.default):
            yield setting, why

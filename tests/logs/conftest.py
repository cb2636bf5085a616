import os

import pytest
from support.gcs import gcs  # noqa: F401
from support.s3 import s3, s3_server  # noqa: F401
from support.shipping import NO_RETRIES

from tradewind.archive import choice, reading
from tradewind.logs import journal, paths

pytest.register_assert_rewrite("support.shipped_logs")


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Makes this process a service of a home whose logs are shipped. Gives a way to set more."""

    def configure(section, **settings):
        for key, value in settings.items():
            monkeypatch.setenv(f"TRADEWIND__{section}__{key}".upper(), str(value))
        forget()

    def forget():
        for cached in (paths.of_run, choice.source, *vars(journal).values()):
            if hasattr(cached, "cache_clear"):
                cached.cache_clear()

    for name in [name for name in os.environ if name.startswith(("AIRFLOW", "TRADEWIND"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    monkeypatch.setattr(reading, "_resting_until", 0)
    configure("logging", remote_logging=True)
    journal.folder().mkdir()
    yield configure
    forget()


@pytest.fixture
def bucket(s3, configure, monkeypatch):  # noqa: F811
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AIRFLOW_CONN_AWS_DEFAULT", s3.connection(**NO_RETRIES))
    configure("logging", remote_base_log_folder=f"s3://{s3.bucket}/airflow/")
    return s3

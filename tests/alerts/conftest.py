import os

import pytest
from support.receivers import authority, mail_server, webhook  # noqa: F401


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Sets variables for the code that runs in this process."""
    for name in [name for name in os.environ if name.startswith(("AIRFLOW", "TRADEWIND"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))

    def configure(environment=(), **settings):
        named = {f"TRADEWIND__{name.upper()}": value for name, value in settings.items()}
        for name, value in (dict(environment) | named).items():
            monkeypatch.setenv(name, str(value))

    return configure

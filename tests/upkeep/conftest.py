import pytest
from support.past import Past

from tradewind.logs import paths
from tradewind.store.database import Database
from tradewind.store.schema import migrate


@pytest.fixture
def past(database_url, tmp_path, monkeypatch):
    """On each kind of database, for use in this process."""
    monkeypatch.setenv("TRADEWIND_HOME", str(tmp_path))
    monkeypatch.setenv("TRADEWIND__LOGGING__BASE_LOG_FOLDER", str(tmp_path / "logs"))
    paths.of_run.cache_clear()
    migrate(database := Database(database_url))
    yield Past(database)
    database.close()
    paths.of_run.cache_clear()

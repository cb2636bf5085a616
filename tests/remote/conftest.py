import pytest
from support.brokers import broker  # noqa: F401
from support.collectors import otlp  # noqa: F401
from support.remote import Site


@pytest.fixture
def site(home, broker):  # noqa: F811
    yield (made := Site(home, broker))
    made.close()


@pytest.fixture
def sqlite_site(sqlite_home, broker):  # noqa: F811
    yield (made := Site(sqlite_home, broker))
    made.close()

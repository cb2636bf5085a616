import gc
import os
import signal

import pytest
from support import command, rotation
from support.home import database_url, home, server, sqlite_home  # noqa: F401
from support.mariadb import mariadb  # noqa: F401
from support.pgbouncer import pgbouncer  # noqa: F401
from support.postgres import postgres  # noqa: F401
from support.proxy import proxy  # noqa: F401

pytest.register_assert_rewrite("core.invariants", "core.store")

# Cloud SDKs must not go looking for a metadata server.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true", DO_NOT_TRACK="1")
# The tests start thousands of interpreters, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's background job ignores Ctrl-C, and so would every command that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail where a program is missing")
    parser.addoption("--every-database", action="store_true", help="spare no test a database")
    parser.addoption("--new-interpreters", action="store_true", help="fork no command")
    parser.addoption("--pgbouncer", action="store_true", help="reach PostgreSQL through PgBouncer")
    parser.addoption("--celery", choices=["redis", "rabbitmq"], help="run conformance cases on it")
    parser.addoption("--fuzz-examples", default=5, help="requests to each route of the API")
    parser.addoption("--fuzz-seed", default=1, help="the seed of those requests")
    parser.addoption("--fuzz-phases", default="fuzzing", help="those of Schemathesis to run")
    parser.addoption("--fuzz-database", choices=["postgres", "mariadb"], help="in place of SQLite")
    parser.addoption("--mysqld", metavar="PATH", help="run this MySQL in the place of MariaDB")


def pytest_configure(config):
    command.uses_new_interpreters = config.getoption("--new-interpreters")


def pytest_collection_finish():
    gc.freeze()  # a full collection would stall a test for a second


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--every-database"):
        spared = set(rotation.spared(items))
        config.hook.pytest_deselected(items=list(spared))
        items[:] = [item for item in items if item not in spared]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skipped under --no-skips: {report.longrepr}"
    return report

"""A MariaDB server on loopback, with a new database for each test.

Its defaults are as unhelpful as a real one's may be: Latin-1, a lax mode, a zone that is not UTC.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.waiting import free_port, wait_for

_UNHELPFUL = [
    "--character-set-server=latin1",
    "--sql-mode=NO_BACKSLASH_ESCAPES",
    "--default-time-zone=+05:30",
    "--default-storage-engine=MyISAM",
]
_QUICK = [
    "--innodb-buffer-pool-size=64M",
    "--innodb-doublewrite=0",
    "--innodb-file-per-table=0",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-flush-method=nosync",
    "--innodb-stats-persistent=0",
]
# No SUPER, or `read_only` would not apply.
_RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP, TRIGGER"


class MariaDB:
    _program, _own_options = (
        "mariadbd",
        ("--debug-no-sync", "--innodb-log-file-size=32M", "--skip-name-resolve"),
    )

    def __init__(self, folder, options):
        self._folder, self._options = folder, options
        self._driver = pytest.importorskip("pymysql", reason="run: pip install -e '.[dev]'")
        self.port = free_port()
        self._names = itertools.count()
        assert self._install().wait() == 0, (folder / "log").read_text()

    def start(self, *more_options):
        self._server = self._spawn(
            self._program,
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--socket={self._folder}/socket",
            "--max-allowed-packet=160M",
            *_UNHELPFUL,
            *self._options,
            *more_options,
        )
        wait_for(self._is_ready)
        user = "CREATE USER IF NOT EXISTS tester", f"GRANT {_RIGHTS} ON *.* TO tester"
        self.sql("SET sql_log_bin = 0", *user)

    def stop(self):
        self._server.terminate()
        self._server.wait()

    def kill(self):
        self._server.kill()
        self._server.wait()

    def has_died(self):
        return self._server.poll() is not None

    def new_database(self):
        name = f"test_{next(self._names)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url_of(name)

    def url_of(self, name):
        # Or each connection would spend most of its time on loading the system's certificates.
        return f"mysql://tester@127.0.0.1:{self.port}/{name}?ssl_disabled=true"

    def sql(self, *statements):
        """As the administrator. Returns the rows of the last."""
        address = {"host": "127.0.0.1", "port": self.port, "ssl_disabled": True}
        with self._driver.connect(**address, user="root", autocommit=True) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()

    def set_read_only(self, is_read_only):
        self.sql(f"SET GLOBAL read_only = {is_read_only}")

    def _install(self):
        plain_root = "--auth-root-authentication-method=normal"
        return self._spawn("mariadb-install-db", plain_root, "--skip-test-db")

    def _is_ready(self):
        assert self._server.poll() is None, (self._folder / "log").read_text()
        try:
            return self.sql("SELECT 1")
        except self._driver.OperationalError:
            return False

    def _spawn(self, program, *arguments):
        path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
        if not path:
            pytest.skip(f"{program} is not installed")
        own = [f"--datadir={self._folder}/data", f"--tmpdir={self._folder}", *_QUICK]
        own += self._own_options
        own += ["--user=root"] if os.geteuid() == 0 else []
        with (self._folder / "log").open("ab") as log:
            command = [path, "--no-defaults", *own, *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)


class MySQL(MariaDB):
    _own_options = ("--skip-log-bin", "--mysqlx=0")

    def __init__(self, folder, options, program):
        self._program = program
        super().__init__(folder, options)

    def _install(self):
        return self._spawn(self._program, "--initialize-insecure")


@contextmanager
def running_mariadb(*options, mysqld=None):
    with tempfile.TemporaryDirectory(prefix="mariadb-") as folder:
        server = MySQL(Path(folder), options, mysqld) if mysqld else MariaDB(Path(folder), options)
        server.start()
        try:
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="session")
def mariadb(pytestconfig):
    with running_mariadb(mysqld=pytestconfig.getoption("--mysqld")) as server:
        yield server

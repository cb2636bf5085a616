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
    "--debug-no-sync",
    "--innodb-buffer-pool-size=64M",
    "--innodb-doublewrite=0",
    "--innodb-file-per-table=0",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-flush-method=nosync",
    "--innodb-log-file-size=32M",
    "--innodb-stats-persistent=0",
    "--skip-name-resolve",
]
# No SUPER, or `read_only` would not apply.
_RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP"


class MariaDB:
    def __init__(self, folder, options):
        self._folder, self._options = folder, options
        self._driver = pytest.importorskip("pymysql", reason="run: pip install -e '.[dev]'")
        self.port = free_port()
        self._names = itertools.count()
        plain_root = "--auth-root-authentication-method=normal"
        assert self._spawn("mariadb-install-db", plain_root, "--skip-test-db").wait() == 0

    def start(self):
        self._server = self._spawn(
            "mariadbd",
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--socket={self._folder}/socket",
            "--max-allowed-packet=160M",
            *_UNHELPFUL,
            *self._options,
        )
        wait_for(self._is_ready)
        self.sql("SET sql_log_bin = 0", f"GRANT {_RIGHTS} ON *.* TO tester@'%' IDENTIFIED BY ''")

    def stop(self):
        self._server.terminate()
        self._server.wait()

    def kill(self):
        self._server.kill()
        self._server.wait()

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
        own += ["--user=root"] if os.geteuid() == 0 else []
        with (self._folder / "log").open("ab") as log:
            command = [path, "--no-defaults", *own, *arguments]
            return subprocess.Popen(command, stdout=log, stderr=log)


@contextmanager
def running_mariadb(*options):
    with tempfile.TemporaryDirectory(prefix="mariadb-") as folder:
        server = MariaDB(Path(folder), options)
        server.start()
        try:
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="session")
def mariadb():
    with running_mariadb() as server:
        yield server

"""A PostgreSQL server on loopback, with a new database for each test."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from support.waiting import free_port, wait_for

SERVER_USER = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self.port = free_port()
        self._address = f"postgresql://tester@127.0.0.1:{self.port}"
        self._names = itertools.count()
        if SERVER_USER:
            shutil.chown(folder, SERVER_USER)
        options = "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        assert self._spawn("initdb", *options, str(folder)).wait() == 0

    def start(self):
        self._server = self._spawn(
            "postgres",
            f"-D{self._folder}",
            f"--port={self.port}",
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--fsync=off",
        )
        wait_for(self._is_ready)

    def stop(self):
        self._server.send_signal(signal.SIGINT)
        self._server.wait()

    def new_database(self, options=""):
        name = f"test_{next(self._names)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return f"{self._address}/{name}"

    def sql(self, *statements):
        """Returns the rows of the last."""
        with psycopg.connect(f"{self._address}/postgres", autocommit=True) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def set_read_only(self, is_read_only):
        setting = "default_transaction_read_only"
        self.sql(f"ALTER SYSTEM SET {setting} = {is_read_only}", "SELECT pg_reload_conf()")
        wait_for(
            lambda: self.sql(f"SELECT current_setting('{setting}')::bool")[0][0] == is_read_only
        )

    def _is_ready(self):
        assert self._server.poll() is None, "PostgreSQL did not start"
        return self._spawn("pg_isready", "-d", f"{self._address}/postgres").wait() == 0

    def _spawn(self, program, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [self._programs / program, *arguments]
        return subprocess.Popen(command, cwd="/", user=SERVER_USER, **quiet)


@pytest.fixture(scope="session")
def postgres():
    # Debian keeps the server's programs off the path.
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        pytest.skip("PostgreSQL's initdb is not installed")
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(found).resolve().parent, Path(folder))
        server.start()
        yield server
        server.stop()

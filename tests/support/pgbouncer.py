"""A PgBouncer on loopback that gives each transaction whichever connection is free."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from support.postgres import SERVER_USER
from support.waiting import free_port, wait_for

CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={server_port} user=tester
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
default_pool_size = 5
server_idle_timeout = 3
server_login_retry = 1
"""


class PgBouncer:
    def __init__(self):
        self.port = free_port()

    def before(self, url):
        """The URL that leads to the same database through the pooler."""
        return sa.make_url(url).set(port=self.port).render_as_string()


@pytest.fixture(scope="session")
def pgbouncer(postgres):
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        pytest.skip("pgbouncer is not installed")
    pooler = PgBouncer()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        file.write(CONFIGURATION.format(server_port=postgres.port, port=pooler.port))
        file.flush()
        Path(file.name).chmod(0o644)
        process = subprocess.Popen([program, "--quiet", file.name], cwd="/", user=SERVER_USER)
        wait_for(lambda: _accepts(f"postgresql://tester@127.0.0.1:{pooler.port}/postgres"))
        yield pooler
        process.kill()
        process.wait()


def _accepts(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True

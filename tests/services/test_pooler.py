"""PgBouncer in transaction mode. `pytest --pgbouncer` sends every other test through it too."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest
from support.home import Home

SESSION_STATE = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT pg_listening_channels()
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
"""


@pytest.fixture
def url(postgres, pgbouncer):
    return pgbouncer.before(postgres.new_database())


def test_migrations_and_a_run_go_through_a_pooler_and_leave_nothing_in_its_sessions(tmp_path, url):
    with closing(Home(tmp_path, url)) as home, ExitStack() as open_ones:
        # Long enough for every statement to pass the driver's threshold for preparing it.
        home.write("""
            with DAG("d"):
                chain(*[PythonOperator(task_id=f"t{n}", python_callable=int) for n in range(30)])
        """)
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda _: home.call("db", "migrate"), range(2)))
        standalone = home.start()

        assert home.trigger().await_end() == "success"
        assert "prepared statement" not in standalone.log
        assert "unavailable" not in standalone.log
        for _ in range(5):  # each holds on to one of the pool's sessions
            connection = open_ones.enter_context(psycopg.connect(url))
            assert connection.execute(SESSION_STATE).fetchall() == []

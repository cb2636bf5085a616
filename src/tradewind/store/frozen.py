"""Taking the locks from a client that has frozen where PostgreSQL's own timers do not run.

In the middle of a batch of statements, or of an answer, its session is not idle but active.
"""

import sqlalchemy as sa
from sqlalchemy import Connection

from tradewind.store.backends import FROZEN_AFTER
from tradewind.store.statements import Statement

_EVICTION = Statement(
    sa.text(f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
    AND application_name = current_setting('application_name')
    AND backend_xid IS NOT NULL AND state = 'active'
    AND wait_event IN ('ClientRead', 'ClientWrite')
    AND query_start < clock_timestamp() - interval '{FROZEN_AFTER} s'
""")
)


def evict(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        _EVICTION.send(connection, {})

"""SQL that DAG code writes against Airflow's tables, run on ours.

Guarantees:

- Unless writing is allowed, the database itself refuses every write.
- Each read is a transaction of its own, with a deadline, and gives its connection back.
- No write transaction is left open for long enough to cost a scheduler its lease.
- No fork shares a connection or a lock.
- Nothing is created in the database: Airflow's tables exist only within a statement.
"""

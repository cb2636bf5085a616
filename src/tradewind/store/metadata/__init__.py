"""SQL that DAG code writes against Airflow's tables, run on ours.

Guarantees:

- Unless writing is allowed, the database itself refuses every write.
- Each read is a transaction of its own, with a deadline, and gives its connection back.
- A transaction commits whole, when it is told to, or not at all.
- On SQLite, none is left open for long enough to cost a scheduler its lease.
- A fork neither uses nor ends its parent's transaction.
- Nothing is created in the database: Airflow's tables exist only within a statement.
"""

"""Alembic's scripts. They change the schema only through `steps`."""

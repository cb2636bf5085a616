"""Alembic's entry point. `schema.migrate` gives it a connection that is inside a transaction."""

from alembic import context

from tradewind.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,  # where it is not, `steps` makes up for it
)
with context.begin_transaction():
    context.run_migrations()

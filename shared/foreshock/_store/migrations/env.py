"""Alembic runs this, on the connection and within the transaction that `schema.migrate` gives it."""

from alembic import context

from foreshock._store.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()

"""Alembic's entry point. `corpus.store.migrate` supplies a connection that holds the lock."""

from alembic import context

from corpus.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
with context.begin_transaction():
    context.run_migrations()

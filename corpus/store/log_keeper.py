"""A process that moves SQLite's write-ahead log into the database while others write.

Without it, each writer in turn waits for the disk, and its core stands idle.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from corpus.pool import Pool
from corpus.store.database import Database, driver

_PAUSE_SECONDS = 0.06
_LEEWAY = 4  # writers step in at this many times the usual size, should the keeper fall behind


@contextmanager
def keeping_log(database: Database) -> Iterator[None]:
    """End the block with a query. We are then the last to disconnect, which removes the log."""

    def keep(_: None) -> None:
        # While it stays connected, SQLite also does not empty the log whenever we fork.
        with database.engine.connect() as connection:
            while True:
                time.sleep(_PAUSE_SECONDS)
                driver(connection).execute("PRAGMA wal_checkpoint(PASSIVE)")
                database.restart_log(driver(connection))

    with Pool(keep, jobs=1) as keeper:
        if database.is_sqlite:
            keeper.submit(None)
        database.log_leeway = _LEEWAY  # after the fork, so not for the keeper
        try:
            yield
        finally:
            database.log_leeway = 1

"""The work that is left. It is read from the database alone, so any queue can be rebuilt."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, func, select, update

from corpus.index.songs import forget_songs
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.schema import PENDING, REJECTED, sources
from corpus.store.songs import delete_songs, lock_sources

MAX_ATTEMPTS = 3
SONGS_PER_BATCH = 320
_BYTES_PER_BATCH = 20 * 2**20

_pending = (
    select(*sources.c["id", "size", "attempts"])
    .where(sources.c.status == PENDING)
    .order_by(sources.c.id)
)


def pending_count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(sources.c.status == PENDING)) or 0


def pending_batches(database: Database, after: int = 0) -> list[list[int]]:
    """The pending sources with an id above `after`."""
    with database.read() as connection:
        return _batches(connection.execute(_pending.where(sources.c.id > after)))


def record_death(database: Database, ids: Sequence[int], cause: str) -> list[list[int]]:
    """Note that a process died on a batch, and return the batches to try instead.

    A survivor counts the death, so stopping a whole ingest counts against no file.
    Only a source that was alone in its batch can be rejected.
    """
    with database.write() as connection:
        held = [id_ for id_, status in lock_sources(connection, ids).items() if status == PENDING]
        suspects = update(sources).where(sources.c.id.in_(held))
        if len(ids) > 1:
            connection.execute(suspects.where(sources.c.attempts == 0).values(attempts=1))
        else:
            connection.execute(suspects.values(attempts=sources.c.attempts + 1))
            reason = f"it crashed or hung the process that read it ({cause})"
            guilty = suspects.where(sources.c.attempts >= MAX_ATTEMPTS).returning(sources.c.id)
            rejected = connection.scalars(guilty.values(status=REJECTED, reason=reason)).all()
            forget_songs(connection, rejected)
            delete_songs(connection, rejected)
        return _batches(rows_where_in(connection, _pending, sources.c.id, held))


def _batches(rows: Iterable[Any]) -> list[list[int]]:
    batches: list[list[int]] = []
    room = 0
    for source_id, size, attempts in rows:
        if attempts or size > room or not batches or len(batches[-1]) == SONGS_PER_BATCH:
            batches.append([])
            room = -1 if attempts else _BYTES_PER_BATCH  # a suspect stays alone
        batches[-1].append(source_id)
        room -= size
    return batches

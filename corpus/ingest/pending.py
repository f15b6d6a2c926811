"""The work that is left. It is read from the database alone, so any queue can be rebuilt."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, func, select, update

from corpus.errors import CorpusError
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.schema import PENDING, REJECTED, sources
from corpus.store.songs import lock_sources, refresh_songs

MAX_ATTEMPTS = 3
DUE_FOR_TRIAL = MAX_ATTEMPTS - 1
SONGS_PER_BATCH = 320
_BYTES_PER_BATCH = 20 * 2**20

_pending = (
    select(*sources.c["id", "size", "attempts"])
    .where(sources.c.status == PENDING)
    .order_by(sources.c.id)
)


class MachineTrouble(CorpusError):
    """Processes die before they reach the file that they are given."""


def pending_count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(sources.c.status == PENDING)) or 0


def pending_batches(database: Database, after: int = 0) -> list[list[int]]:
    """The pending sources with an id above `after`."""
    with database.read() as connection:
        return _batches(connection.execute(_pending.where(sources.c.id > after)))


def record_death(database: Database, ids: Sequence[int], cause: str) -> list[list[int]]:
    """Note that a process died on a batch, and return the batches to try instead.

    A survivor counts the death, so stopping a whole ingest counts against no file. A source is
    rejected only if it was alone, and in a process that had passed the check in `start_trial`.
    """
    with database.write() as connection:
        held = [id_ for id_, status in lock_sources(connection, ids).items() if status == PENDING]
        suspects = update(sources).where(sources.c.id.in_(held))
        attempts = connection.scalar(select(sources.c.attempts).where(sources.c.id.in_(held))) or 0
        if len(ids) > 1:
            connection.execute(suspects.where(sources.c.attempts == 0).values(attempts=1))
        elif attempts < DUE_FOR_TRIAL:
            connection.execute(suspects.values(attempts=attempts + 1))
        elif attempts == DUE_FOR_TRIAL:
            raise MachineTrouble(
                f"there is too little memory to tokenize ({cause}), and no file is to blame; "
                "go on with more memory, or fewer processes"
            )
        else:
            reason = f"it crashed or hung the process that read it ({cause})"
            connection.execute(suspects.values(status=REJECTED, reason=reason))
            refresh_songs(connection, held)
        return _batches(rows_where_in(connection, _pending, sources.c.id, held))


def start_trial(database: Database, source_id: int, check_machine: Callable[[], None]) -> None:
    """If this process dies in the check, the machine is to blame. After it, the source is."""
    suspect = update(sources).where(sources.c.id == source_id, sources.c.status == PENDING)
    with database.write() as connection:
        connection.execute(suspect.values(attempts=DUE_FOR_TRIAL))
    check_machine()
    with database.write() as connection:
        connection.execute(suspect.values(attempts=MAX_ATTEMPTS))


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

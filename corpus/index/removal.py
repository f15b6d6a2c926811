"""Taking songs out of a corpus, and letting them back in."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, update

from corpus.errors import CorpusError
from corpus.index.songs import SONGS_PER_UNIT, forget_songs, in_units, warm_up
from corpus.index.stage import Stage
from corpus.progress import SILENT, Progress
from corpus.store.bulk import chunks
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import PENDING, REMOVED, former_splits, songs, sources
from corpus.store.songs import delete_songs, find_song, lock_sources, request_grouping, song_ids

_has_former_split = songs.c.id.in_(select(former_splits.c.song_id))


def remove_songs(
    database: Database,
    named: Sequence[int | str],
    song_filter: SongFilter,
    progress: Progress = SILENT,
) -> int:
    """Their sources stay, marked so that no ingest takes them in. An index run must follow."""
    if not named and not song_filter:
        raise CorpusError("name the songs to remove, or give a filter")
    with database.read() as connection:
        ids = sorted({find_song(connection, name) for name in named})
        if song_filter:
            passing = song_ids(connection, song_filter)
            ids = sorted(set(ids) & set(passing)) if named else passing
    if ids:
        warm_up()
    for done, chunk in enumerate(chunks(ids, SONGS_PER_UNIT)):
        with database.write() as connection:
            lock_sources(connection, chunk)
            forget_songs(connection, chunk)
            placed = select(*songs.c["id", "split"]).where(
                songs.c.id.in_(chunk), ~_has_former_split
            )
            connection.execute(insert(former_splits).from_select(["song_id", "split"], placed))
            delete_songs(connection, chunk)
            marked = update(sources).values(status=REMOVED, reason=None)
            connection.execute(marked.where(sources.c.id.in_(chunk)))
        progress.update("Removing", done * SONGS_PER_UNIT + len(chunk), len(ids))
    return len(ids)


def restore_songs(database: Database, named: Sequence[int | str]) -> int:
    """Make the named removed songs pending, or with no names all. An ingest must follow."""
    with database.write() as connection:
        is_removed = sources.c.status == REMOVED
        restore = update(sources).where(is_removed).values(status=PENDING)
        if named:
            ids = [find_song(connection, name, removed=True) for name in named]
            restore = restore.where(sources.c.id.in_(ids))
        return connection.execute(restore).rowcount


def _restored(connection: Connection) -> list[Sequence[int]]:
    return in_units(connection, select(songs.c.id).where(_has_former_split))


def _give_back_splits(database: Database, ids: list[int]) -> None:
    """A model may have been trained on a song before it was removed."""
    former = select(former_splits.c.split).where(former_splits.c.song_id == songs.c.id)
    with database.write() as connection:
        lock_sources(connection, ids)
        restore = update(songs).where(songs.c.id.in_(ids), _has_former_split)
        done = connection.scalars(
            restore.values(split=former.scalar_subquery()).returning(songs.c.id)
        )
        connection.execute(delete(former_splits).where(former_splits.c.song_id.in_(done.all())))
        request_grouping(connection)


RESTORING = Stage("Restoring splits", _restored, _give_back_splits)

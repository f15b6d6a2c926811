"""Taking songs out of a corpus, and letting them back in."""

from collections.abc import Sequence

from sqlalchemy import update

from corpus.errors import CorpusError
from corpus.index.songs import SONGS_PER_UNIT, forget_songs, warm_up
from corpus.progress import SILENT, Progress
from corpus.store.bulk import chunks
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import PENDING, REMOVED, sources
from corpus.store.songs import delete_songs, find_song, lock_sources, song_ids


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

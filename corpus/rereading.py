"""Stored songs, read again from their sources for what their tokens lack."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from corpus.beat.grid import FILE, Gridded, find_grid
from corpus.midi.reader import read_midi
from corpus.store.blobs import stream_sources
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.schema import songs


def reread(
    database: Database, ids: Sequence[int], voicing: bool = False
) -> Iterator[tuple[int, Gridded]]:
    """Each song's id and notes, in the order asked for, on the grid that its rows have."""
    with database.read() as connection:
        grids = dict(rows_where_in(connection, select(songs.c.id, songs.c.grid), songs.c.id, ids))
    for song_id, source in stream_sources(database, ids):
        yield song_id, on_stored_grid(source, grids.get(song_id), voicing)


def on_stored_grid(source: bytes, grid: str | None, voicing: bool = False) -> Gridded:
    """`grid` is the song's `songs.grid`. Any but the file's is found again as it was."""
    return find_grid(read_midi(source, voicing), keep_grid=grid == FILE)

"""The chord progressions that the most songs loop."""

import numpy as np
from sqlalchemy import Connection, select

from corpus.arrays import Longs
from corpus.index.loops import loop_sizes, loop_text, unpack_loops
from corpus.store.query import Rows
from corpus.store.schema import song_forms

_COLUMNS = ("family_count", "song_count", "round_count", "first_song_id", "chord_count", "ir")


def commonest_loops(
    connection: Connection, families: Longs, min_size: int, by_songs: bool, limit: int
) -> Rows:
    query = select(song_forms.c.song_id, song_forms.c.loops).where(song_forms.c.loops != b"")
    stored = connection.execute(query).all()
    blobs = [row[1] for row in stored]
    ids, rounds = unpack_loops(b"".join(blobs))
    song_ids = np.array([row[0] for row in stored], int).repeat([len(blob) // 8 for blob in blobs])
    owners = families.take(song_ids, mode="clip")
    ids, rounds, song_ids, owners = (each[owners >= 0] for each in (ids, rounds, song_ids, owners))

    loops, places, song_counts = np.unique(ids, return_inverse=True, return_counts=True)
    pairs = np.unique_counts(places << 32 | owners).values
    family_counts = np.bincount(pairs >> 32)
    round_counts = np.bincount(places, rounds).astype(int)
    firsts = np.full(len(loops), song_ids.max(initial=0))
    np.minimum.at(firsts, places, song_ids)
    sizes = loop_sizes(loops)

    ranking = (family_counts, song_counts) if by_songs else (song_counts, family_counts)
    order = np.lexsort([-counts for counts in (round_counts, *ranking)])
    order = order[sizes[order] >= min_size][: max(limit, 0)]
    figures = np.column_stack([family_counts, song_counts, round_counts, firsts, sizes, loops])
    return Rows(_COLUMNS, [(*row, loop_text(id_)) for *row, id_ in figures[order].tolist()])

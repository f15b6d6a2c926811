"""The stored chords of many songs, end to end, for scanning."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from corpus.arrays import Bytes, Longs
from corpus.store.bulk import chunks
from corpus.store.chords import WIDTH, unpack_chords, unpack_starts
from corpus.store.database import Database
from corpus.store.schema import song_chords

_SONGS_PER_BATCH = 1_024  # whose chords fit a processor's cache


class Batch(NamedTuple):
    song_ids: Longs
    ends: Longs  # the row after each song's last
    chords: Bytes
    starts: Bytes  # still packed, as few are needed

    def owners(self, rows: Longs) -> Longs:
        return self.song_ids[self.ends.searchsorted(rows, "right")]

    def steps_at(self, rows: Longs) -> Longs:
        """When each row begins in its own song."""
        return unpack_starts(self.starts.take(rows, axis=0).tobytes()).reshape(rows.shape)


def chord_batches(
    database: Database, song_ids: Sequence[int], with_starts: bool = False
) -> Iterator[Batch]:
    """The ids must be in order."""
    key = song_chords.c.song_id
    query = select(key, song_chords.c.chords, *[song_chords.c.starts] * with_starts)
    with database.read() as connection:
        for chunk in chunks(song_ids, _SONGS_PER_BATCH):
            # A range is much quicker to ask for than a list.
            is_dense = chunk[-1] - chunk[0] < 2 * len(chunk)
            near = key.between(chunk[0], chunk[-1]) if is_dense else key.in_(chunk)
            wanted = set(chunk)
            if rows := [
                row for row in connection.execute(query.where(near)).all() if row[0] in wanted
            ]:
                ids, chords, *starts = zip(*rows, strict=True)
                yield Batch(
                    np.array(ids),
                    np.cumsum([*map(len, chords)]) // WIDTH,
                    unpack_chords(b"".join(chords)),
                    unpack_chords(b"".join(starts[0] if starts else ())),
                )

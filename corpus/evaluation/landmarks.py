"""All that the evaluation takes from the method of comparing songs.

A landmark is a short stretch of one line that is no stock figure. Its figure is a hash that is the
same in every key. Here landmarks are shingles.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.index.lines import top_lines
from corpus.index.shingles import TAG_BITS, WEIGHT_BITS, placed_shingles
from corpus.index.similarity import ShingleSets
from corpus.score.model import Score
from corpus.store.blobs import read_blobs
from corpus.store.database import Database
from corpus.store.schema import song_shingles


class Landmarks(NamedTuple):
    """A row for each occurrence, with the note that it starts on, by figure and then by time."""

    figures: Longs
    times: Ints
    pitches: Ints
    channels: Ints
    measures: Longs


class StoredLandmarks(NamedTuple):
    """Some songs' landmarks, without their places. A song's rows run from its start to the next."""

    song_ids: Longs
    starts: Longs
    figures: Longs
    pitch_classes: Longs


def find_landmarks(score: Score) -> Landmarks:
    lines = top_lines(score)
    shingles, rows = placed_shingles(score, lines)
    figures = shingles.astype(np.int64) >> TAG_BITS
    order = np.lexsort((lines.times[rows], figures))
    channels, times, pitches = (column[rows[order]] for column in lines)
    return Landmarks(figures[order], times, pitches, channels, score.measures_at(times))


def stored_landmarks(database: Database, song_ids: Sequence[int]) -> Iterator[StoredLandmarks]:
    for batch in read_blobs(database, song_shingles, song_ids):
        shingles, starts = ShingleSets.from_blobs(batch.values())
        figures, tags = np.divmod(shingles.astype(np.int64), 1 << TAG_BITS)
        yield StoredLandmarks(np.array([*batch]), starts, figures, tags >> WEIGHT_BITS)

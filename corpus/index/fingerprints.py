"""Hashes of a song's cells, and a table in which kernels look them up."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.index.model import EncodedSong
from corpus.kernel import allocating, kernel, subkernel, wrapping
from corpus.kernel.arrays import zeros
from corpus.kernel.hash_table import find_slot, new_table
from corpus.score.model import PITCH_COUNT, Score
from corpus.tokenizer.hashing import hash_notes

UNSEEN = -1
_ODD = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_ONE = np.uint64(1)


class Fingerprints(NamedTuple):
    """Per cell of the grid. All are 0 where it is silent."""

    notes: Longs
    shapes: Longs  # the same in any transposition
    rhythms: Longs
    sketches: Longs  # each note sets one of 64 bits


class Memo(NamedTuple):
    """A hash table from positive keys to numbers."""

    keys: Longs
    values: Ints


def song_prints(song: EncodedSong) -> Fingerprints:
    return _fingerprints(song.score)


@kernel
def _fingerprints(score: Score) -> Fingerprints:
    rows = zeros((4, len(score.cell_starts) - 1), np.int64)
    prints = Fingerprints(rows[0], rows[1], rows[2], rows[3])
    _hash_cells(score, prints, np.empty(len(score.pitches), np.int32))
    return prints


@allocating
def new_memo(entries: int) -> Memo:
    keys = new_table(entries)
    return Memo(keys, np.empty(len(keys), np.int32))


@subkernel
def combine(key: int, value: int) -> int:
    """A positive hash of both. The ids of stored rhythms rest on it."""
    mixed = (np.uint64(key) * _ODD + np.uint64(value) + _ONE) * _ODD
    return np.int64(((mixed ^ (mixed >> _HALF)) * _ODD) >> _ONE | _ONE)  # type: ignore[return-value]


@subkernel
def slot_of(memo: Memo, key: int) -> int:
    """Where the key's value is. A new key is added, with the value UNSEEN."""
    slot = find_slot(memo.keys, key)
    if memo.keys[slot] == 0:
        memo.keys[slot], memo.values[slot] = key, UNSEEN
    return slot


@subkernel
def exchange(memo: Memo, key: int, value: int) -> int:
    """Store a value, and return the one it replaces."""
    slot = slot_of(memo, key)
    previous, memo.values[slot] = memo.values[slot], value
    return int(previous)


@subkernel
def _hash_cells(score: Score, prints: Fingerprints, heights: Ints) -> None:
    """`heights` gets each onset's pitch, were its cell to start on PITCH_COUNT."""
    steps, pitches = score.steps, score.pitches
    for cell in range(len(prints.notes)):
        start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
        if start == stop:
            continue
        rhythm = sketch = 0
        for onset in range(start, stop):
            step, pitch = int(steps[onset]), int(pitches[onset])
            heights[onset] = PITCH_COUNT + pitch - pitches[start]
            if onset == start or step != steps[onset - 1]:
                rhythm = wrapping.plus(rhythm, combine(step, step))
            sketch |= 1 << ((step * 131 + pitch) * 40503 >> 10 & 63)
        prints.shapes[cell] = hash_notes(steps, heights, start, stop, 0)
        prints.notes[cell] = combine(prints.shapes[cell], pitches[start])
        prints.rhythms[cell] = combine(rhythm, rhythm >> 32)
        prints.sketches[cell] = sketch

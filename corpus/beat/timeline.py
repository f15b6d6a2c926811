"""Ticks, seconds and beats, each in terms of another."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Floats, Ints, Longs
from corpus.midi.model import Performance


class Sounds(NamedTuple):
    """A performance's notes in some unit of time, by part and then by start."""

    starts: Floats
    ends: Floats
    pitches: Ints
    velocities: Ints
    parts: Longs
    is_drum: Bools

    def in_beats(self, beats: Floats) -> Sounds:
        """Counted from the first of these times."""
        counts = np.arange(len(beats), dtype=np.float64)
        starts, ends = (interpolate(times, beats, counts) for times in (self.starts, self.ends))
        return self._replace(starts=starts, ends=ends)


def sounds_in_quarters(performance: Performance) -> Sounds:
    notes, resolution = performance.notes, performance.ticks_per_quarter
    parts = np.arange(len(performance.parts)).repeat(np.diff(notes.part_starts))
    is_drum = np.array([part.is_drum for part in performance.parts])[parts]
    starts, ends = notes.ticks / resolution, (notes.ticks + notes.duration_ticks) / resolution
    return Sounds(starts, ends, notes.pitches, notes.velocities, parts, is_drum)


def sounds_in_seconds(performance: Performance) -> Sounds:
    sounds = sounds_in_quarters(performance)
    starts, ends = (seconds_at(performance, times) for times in (sounds.starts, sounds.ends))
    return sounds._replace(starts=starts, ends=ends)


def seconds_at(performance: Performance, quarters: Floats) -> Floats:
    ticks, microseconds = performance.tempos
    paces = microseconds / 1e6
    if len(ticks) == 1:
        return quarters * float(paces[0])
    changes = ticks / performance.ticks_per_quarter
    origins = np.zeros(len(ticks))
    np.cumsum((changes[1:] - changes[:-1]) * paces[:-1], out=origins[1:])
    tempo = changes[1:].searchsorted(quarters, "right")
    return origins[tempo] + (quarters - changes[tempo]) * paces[tempo]


def interpolate(values: Floats, knots: Floats, results: Floats) -> Floats:
    """Straight between the knots, and on past their ends.

    `np.interp` rounds differently on processors that fuse a product with a sum.
    """
    span = knots[1:-1].searchsorted(values, "right")
    slopes = np.diff(results) / np.diff(knots)
    return results[span] + (values - knots[span]) * slopes[span]


def nearest(values: Floats) -> Longs:
    return np.floor(values + 0.5).astype(np.int64)

"""The beats of a song, on which chords may change."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.score.model import STEPS_PER_QUARTER, STEPS_PER_WHOLE, Score

MAX_BEATS = 20_000  # past this, beats are made longer, up to a measure each
WEAK, MIDDLE, DOWNBEAT = range(3)


class Beats(NamedTuple):
    bounds: Longs  # in steps; one more than there are beats
    accents: Longs
    measures: Longs
    firsts: Longs  # per measure
    counts: Longs

    def slots_at(self, times: Ints | Longs, per_beat: int) -> Longs:
        """The nearest of so many equal parts of a beat, counted from the start of the song."""
        beats = self.bounds[1:-1].searchsorted(times, "right")
        starts = self.bounds[beats]
        lengths = self.bounds[1:][beats] - starts
        parts = (2 * per_beat * (times - starts) + lengths) // (2 * lengths)
        slots: Longs = beats * per_beat + parts.clip(0, per_beat)
        return slots


def lay_beats(score: Score) -> Beats:
    """A beat is a quarter note, or three of the meter's units in 3/8, 6/8, 12/16 and the like."""
    is_compound = (score.numerators % 3 == 0) & (score.denominators >= 8)
    lengths = np.where(is_compound, 3 * STEPS_PER_WHOLE // score.denominators, STEPS_PER_QUARTER)
    steps = score.measure_steps.astype(np.int64)
    while (counts := np.maximum((steps + lengths // 2) // lengths, 1)).sum() > MAX_BEATS:
        lengths *= 2
    firsts, measures = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
    places = np.arange(len(measures)) - firsts[measures]
    starts = score.measure_starts()[measures] + places * lengths[measures]
    accents = np.where(
        places == 0, DOWNBEAT, np.where(2 * places == counts[measures], MIDDLE, WEAK)
    )
    return Beats(np.append(starts, steps.sum()), accents, measures, firsts, counts)

"""A file's tempo map as a few changes of whole tempos, which keep to its clock."""

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import lean_kernel
from corpus.midi.model import Tempos
from corpus.score.model import MAX_TEMPO, MIN_TEMPO, STEPS_PER_QUARTER, Score

TOLERANCE_SECONDS = 0.02
_EIGHTH = STEPS_PER_QUARTER // 2  # the tempo changes at most this often
_SECONDS_PER_STEP = 60 / STEPS_PER_QUARTER  # at a tempo of 1


def follow_tempos(tempos: Tempos, ticks_per_quarter: int, score: Score) -> tuple[Ints, Ints]:
    """The steps at which the tempo changes, starting from the score's, and the new tempos."""
    end = int(score.measure_steps.sum())
    changes = tempos.ticks * (STEPS_PER_QUARTER / ticks_per_quarter)
    changes = np.append(changes[changes < end], end)
    seconds_per_step = tempos.microseconds_per_quarter / (1e6 * STEPS_PER_QUARTER)
    clock = np.append(0, np.cumsum(np.diff(changes) * seconds_per_step[: len(changes) - 1]))
    eighths = changes / _EIGHTH
    around = np.concatenate([np.floor(eighths), np.ceil(eighths)]) * _EIGHTH
    points = np.unique(np.minimum(around, end)).astype(np.int64)
    new_tempos = np.zeros(len(points), np.int32)
    _choose(points, np.diff(np.interp(points, changes, clock)), score.tempo, new_tempos)
    chosen = new_tempos.nonzero()
    return points[chosen].astype(np.int32), new_tempos[chosen]


@lean_kernel
def _choose(points: Longs, seconds: Floats, tempo: int, new_tempos: Ints) -> None:
    """Keep a tempo for as long as it stays within the tolerance of the file's clock."""
    lateness = 0.0
    for span, wanted in enumerate(seconds):
        at_one = (points[span + 1] - points[span]) * _SECONDS_PER_STEP
        if abs(lateness + at_one / tempo - wanted) > TOLERANCE_SECONDS:
            # Catching up all at once would overshoot.
            better = at_one / max(wanted - lateness / 2, at_one / MAX_TEMPO)
            if max(round(better), MIN_TEMPO) != tempo:
                tempo = new_tempos[span] = max(round(better), MIN_TEMPO)
        # What rounding loses over a long span is let go, or a steady tempo would waver.
        lateness += at_one / tempo - wanted
        lateness = min(max(lateness, -TOLERANCE_SECONDS), TOLERANCE_SECONDS)

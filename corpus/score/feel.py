"""How a voice sits against the beat, read from a histogram of its onsets within the quarter.

The histogram is a circle.
"""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import subkernel
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP
from corpus.score.model import STEPS_PER_QUARTER

BINS_PER_STEP = 4
BINS = BINS_PER_STEP * STEPS_PER_QUARTER
GRAINS_PER_BIN = GRAINS_PER_QUARTER // BINS
_PHASE_BINS = np.array((np.arange(GRAINS_PER_QUARTER) / GRAINS_PER_BIN + 0.5) % BINS, np.uint8)
_MAX_LAG = BINS // 8
_BLUR = 5  # bins

# The 32nds and 16th triplets, and how readily a crowd of onsets is taken to mean each.
_POINTS = BINS_PER_STEP * np.array([-3, 0, 3, 4, 6, 8, 9, 12, 15, 16, 18, 20])
_APPEAL = np.array([40, 100, 40, 40, 80, 75, 40, 95, 40, 80, 80, 45])
# One cycle to each eighth triplet, 16th and 16th triplet.
_ANGLES = np.outer([3, 4, 6], np.arange(-_MAX_LAG, BINS + _MAX_LAG)) * 2 * np.pi / BINS
_WAVES = np.rint(1000 * np.cos(_ANGLES)).astype(np.int32)


@subkernel
def fill_histogram(phases: Longs, left_out: Longs, histogram: Ints) -> None:
    for place in range(BINS):
        histogram[place] = 0
    for note in range(len(phases)):
        histogram[_PHASE_BINS[phases[note]]] += 1 - left_out[note]


@subkernel
def _onsets_at(histogram: Ints, place: int) -> int:
    return int(histogram[place + BINS * (place < 0)])


@subkernel
def find_lag(histogram: Ints, crowds: Longs) -> int:
    """By how many bins a voice plays late; negative if early. `crowds` is room to work in."""
    # Onsets further than the longest lag from a step can never reach it, so they do not count.
    for offset in range(-_MAX_LAG, _MAX_LAG + 1):
        crowd = 0
        for point in range(len(_POINTS)):
            crowd += _APPEAL[point] * _onsets_at(histogram, _POINTS[point] + offset)
        crowds[_MAX_LAG + offset] = crowd
    best_lag = best_score = 0
    for lag in range(-_MAX_LAG, _MAX_LAG + 1):
        score = 0
        for offset in range(max(lag - _BLUR, -_MAX_LAG), min(lag + _BLUR, _MAX_LAG) + 1):
            score += crowds[_MAX_LAG + offset] * (_BLUR**2 + 1 - (offset - lag) ** 2)
        score *= 100 - abs(lag)
        if score > best_score:
            best_lag, best_score = lag, score
    return best_lag


@subkernel
def find_variance(histogram: Ints, lag: int) -> float:
    """The scatter of the onsets around the eighths, in grains squared."""
    count, squares = 2.0, 2.0 * (GRAINS_PER_STEP / 2) ** 2  # what to assume of very few notes
    for eighth in range(2):
        for offset in range(-7, 8):
            onsets = _onsets_at(histogram, eighth * BINS // 2 + lag + offset)
            count += onsets
            squares += onsets * (offset * GRAINS_PER_BIN) ** 2
    return squares / count


@subkernel
def count_fitting(histogram: Ints, lag: int) -> float:
    """Onsets count 1 on the subdivision that suits them best and -1 halfway off it."""
    best = 0
    for wave in range(len(_WAVES)):
        total = 0
        for place in range(BINS):
            total += histogram[place] * _WAVES[wave, place + _MAX_LAG - lag]
        best = max(best, total)
    return best / 1000


@subkernel
def hugs_sixteenths(histogram: Ints, lag: int) -> bool:
    """Whether all onsets are within a step of a 16th, which leaves nothing to decide."""
    strays = 0
    for sixteenth in range(0, BINS, BINS // 4):
        for offset in range(BINS_PER_STEP + 1, BINS // 4 - BINS_PER_STEP):
            strays += histogram[sixteenth + offset]
    return strays == 0 and abs(lag) <= _MAX_LAG // 2

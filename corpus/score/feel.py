"""How a voice sits against the beat, read from a histogram of its onsets within the quarter."""

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import lean_kernel
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP
from corpus.score.model import STEPS_PER_QUARTER

BINS_PER_STEP = 4
BINS = BINS_PER_STEP * STEPS_PER_QUARTER
GRAINS_PER_BIN = GRAINS_PER_QUARTER // BINS
_MAX_LAG = BINS // 8
_BLUR = 5  # bins

# How readily a crowd of onsets is taken to mean each step of the quarter.
_APPEAL = np.array(
    [100, 0, 0, 55, 55, 0, 80, 0, 75, 55, 0, 0, 95, 0, 0, 55, 80, 0, 80, 0, 60, 55, 0, 0]
)
# One cycle to each eighth triplet, 16th and 16th triplet.
_WAVES = np.rint(1000 * np.cos(np.outer([3, 4, 6], np.arange(BINS)) * 2 * np.pi / BINS))


@lean_kernel
def find_lag(histogram: Ints) -> int:
    """By how many bins a voice plays late; negative if early."""
    best_lag = best_score = 0
    for lag in range(-_MAX_LAG, _MAX_LAG + 1):
        score = 0
        for step in range(STEPS_PER_QUARTER):
            if _APPEAL[step]:
                # Onsets further than the longest lag from a step can never reach it.
                for offset in range(max(lag - _BLUR, -_MAX_LAG), min(lag + _BLUR, _MAX_LAG) + 1):
                    count = histogram[(step * BINS_PER_STEP + offset + BINS) % BINS]
                    score += _APPEAL[step] * count * (_BLUR**2 + 1 - (offset - lag) ** 2)
        score *= 100 - abs(lag)
        if score > best_score:
            best_lag, best_score = lag, score
    return best_lag


@lean_kernel
def find_variance(histogram: Ints, lag: int) -> float:
    """The scatter of the onsets around the eighths, in grains squared."""
    count, squares = 2.0, 2.0 * (GRAINS_PER_STEP / 2) ** 2  # what to assume of very few notes
    for eighth in range(2):
        for offset in range(-7, 8):
            onsets = histogram[(eighth * BINS // 2 + lag + offset + BINS) % BINS]
            count += onsets
            squares += onsets * (offset * GRAINS_PER_BIN) ** 2
    return squares / count


@lean_kernel
def count_fitting(histogram: Ints, lag: int) -> float:
    """Onsets count 1 on the subdivision that suits them best and -1 halfway off it."""
    best = 0.0
    for wave in range(len(_WAVES)):
        total = 0.0
        for place in range(BINS):
            total += histogram[(place + lag + BINS) % BINS] * _WAVES[wave, place]
        best = max(best, total)
    return best / 1000

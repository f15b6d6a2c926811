"""Facts about a song that users filter on."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel
from corpus.score.habits import NOTES, PITCH_STEPS
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, STEPS_PER_QUARTER, Score, Traits

_KEYS = [
    *(f"{tonic} major" for tonic in "C Db D Eb E F F# G Ab A Bb B".split()),  # noqa: SIM905
    *(f"{tonic} minor" for tonic in "C C# D Eb E F F# G G# A Bb B".split()),  # noqa: SIM905
]
# How much of the time each degree sounds, in major and in minor.
_PROFILES = np.array(
    [[22, 1, 13, 1, 15, 11, 1, 19, 1, 10, 2, 7], [22, 1, 10, 14, 1, 11, 1, 19, 8, 2, 9, 3]]
)
_WEIGHTS = _PROFILES - _PROFILES.mean(axis=1, keepdims=True)
_WEIGHTS = np.rint(1000 * _WEIGHTS / np.linalg.norm(_WEIGHTS, axis=1, keepdims=True)).astype(int)

_PIANOS = frozenset(range(6))
# Acoustic keyboards, tuned percussion, the classical guitar, strings, choir, brass and woodwind.
_CLASSICAL_PROGRAMS = frozenset(
    [0, 1, 6, *range(8, 15), 19, 20, 24, *range(40, 54), *range(56, 62), *range(68, 75)]
)


def find_traits(score: Score, habits: Longs, grid_fit: float, pickup: int) -> Traits:
    """`habits` has a row per channel."""
    roles, counts = score.roles.tolist(), habits[:, NOTES].tolist()
    has_drums = roles[0] == DRUMS
    sounds = list(zip(score.programs.tolist(), counts, strict=True))[has_drums:]
    total = sum(counts)
    pitched = total - has_drums * counts[0]
    pianos = sum(count for program, count in sounds if program in _PIANOS)
    classical = sum(count for program, count in sounds if program in _CLASSICAL_PROGRAMS)
    return Traits(
        meter=_prevailing_meter(score),
        key=_KEYS[_likeliest_key(habits[has_drums:], np.zeros(12, np.int64))] if sounds else None,
        grid_fit=round(grid_fit, 3),
        has_drums=has_drums,
        has_bass=BASS in roles,
        solo_piano=100 * pianos >= 98 * total,
        classical_style=100 * classical >= 80 * pitched and 100 * pitched >= 85 * total,
        barline_shift=pickup / STEPS_PER_QUARTER,
    )


def _prevailing_meter(score: Score) -> str:
    spans = np.zeros((score.numerators.max() + 1, 7), np.int32)
    measure = _longest_meter(score.numerators, score.denominators, score.measure_steps, spans)
    return f"{score.numerators[measure]}/{score.denominators[measure]}"


@lean_kernel
def _longest_meter(numerators: Ints, denominators: Ints, measure_steps: Ints, spans: Ints) -> int:
    """A measure in the meter that lasts longest."""
    best = longest = 0
    for measure in range(len(numerators)):
        power = 0
        while 1 << power < denominators[measure]:
            power += 1
        spans[numerators[measure], power] += measure_steps[measure]
        if spans[numerators[measure], power] > longest:
            best, longest = measure, spans[numerators[measure], power]
    return best


@lean_kernel
def _likeliest_key(habits: Longs, chroma: Longs) -> int:
    for channel in range(len(habits)):
        for pitch in range(PITCH_COUNT):
            chroma[pitch % 12] += habits[channel, PITCH_STEPS + pitch]
    best = highest = 0
    for key in range(24):
        match = 0
        for degree in range(12):
            match += _WEIGHTS[key // 12, degree] * chroma[(key + degree) % 12]
        if key == 0 or match > highest:
            best, highest = key, match
    return best

"""Facts about a song that users filter on."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.score.habits import NOTES, PITCH_STEPS
from corpus.score.model import (
    BASS,
    DRUMS,
    MAX_NUMERATOR,
    PITCH_COUNT,
    STEPS_PER_QUARTER,
    Score,
    Traits,
)
from corpus.score.quantize import Quantized

_KEYS = [
    *(f"{tonic} major" for tonic in "C Db D Eb E F F# G Ab A Bb B".split()),  # noqa: SIM905
    *(f"{tonic} minor" for tonic in "C C# D Eb E F F# G G# A Bb B".split()),  # noqa: SIM905
]
# Roughly what percentage of the time each degree sounds, in major and in minor. Not fitted.
_PROFILES = np.array(
    [[22, 1, 13, 1, 15, 11, 1, 19, 1, 10, 2, 7], [22, 1, 10, 14, 1, 11, 1, 19, 8, 2, 9, 3]]
)
_WEIGHTS = _PROFILES - _PROFILES.mean(axis=1, keepdims=True)
_WEIGHTS = np.rint(1000 * _WEIGHTS / np.linalg.norm(_WEIGHTS, axis=1, keepdims=True)).astype(int)

_IS_PIANO = np.arange(128) < 6
# Acoustic keyboards, tuned percussion, the classical guitar, strings, choir, brass and woodwind.
_IS_CLASSICAL = np.isin(
    range(128), [0, 1, 6, *range(8, 15), 19, 20, 24, *range(40, 54), *range(56, 62), *range(68, 75)]
)


class Findings(NamedTuple):
    """Traits, before they are put in words."""

    numerator: int
    denominator: int
    key: int  # a place in _KEYS, or -1
    grid_fit: float
    flags: tuple[bool, bool, bool, bool]  # those of Traits, in order
    pickup: int
    merged_share: float


def as_traits(findings: Findings) -> Traits:
    numerator, denominator, key, grid_fit, flags, pickup, merged_share = findings
    words = f"{numerator}/{denominator}", _KEYS[key] if key >= 0 else None
    return Traits(*words, round(grid_fit, 3), *flags, pickup / STEPS_PER_QUARTER, merged_share)


@allocating
def examine(
    score: Score, habits: Longs, channel_voices: Ints, quantized: Quantized, pickup: int
) -> Findings:
    total = pitched = pianos = classical = 0
    has_bass, chroma = False, zeros(12, np.int64)
    for channel, voice in enumerate(channel_voices):
        count, role, program = habits[voice, NOTES], score.roles[channel], score.programs[channel]
        total += count
        has_bass |= role == BASS
        if role != DRUMS:
            pitched += count
            pianos += count * _IS_PIANO[program]
            classical += count * _IS_CLASSICAL[program]
            for pitch in range(PITCH_COUNT):
                chroma[pitch % 12] += habits[voice, PITCH_STEPS + pitch]
    solo_piano = 100 * pianos >= 98 * total
    classical_style = 100 * classical >= 80 * pitched and 100 * pitched >= 85 * total
    flags = score.roles[0] == DRUMS, has_bass, solo_piano, classical_style
    spans = zeros((MAX_NUMERATOR + 1, 7), np.int32)
    measure = _longest_meter(score.numerators, score.denominators, score.measure_steps, spans)
    meter = score.numerators[measure], score.denominators[measure]
    key = _likeliest_key(chroma) if pitched else -1
    merged_share = quantized.merged / (quantized.merged + len(score.steps))
    return Findings(meter[0], meter[1], key, quantized.grid_fit, flags, pickup, merged_share)


@subkernel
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


@subkernel
def _likeliest_key(chroma: Longs) -> int:
    best = highest = 0
    for key in range(24):
        match = 0
        for degree in range(12):
            match += _WEIGHTS[key // 12, degree] * chroma[(key + degree) % 12]
        if key == 0 or match > highest:
            best, highest = key, match
    return best

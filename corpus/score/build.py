"""Scores from onsets in any order."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel
from corpus.score.model import PITCH_COUNT, Onsets, Score


def build_score(
    tempo: int,
    roles: ArrayLike,
    programs: ArrayLike,
    numerators: ArrayLike,
    denominators: ArrayLike,
    measure_steps: ArrayLike,
    onsets: Onsets,
) -> Score:
    """Sort onsets into cells and merge equal ones. Lists will do in place of arrays."""
    roles, lengths = _ints(roles), _ints(measure_steps)
    measures, channels, steps, pitches = map(_ints, onsets)
    if not len(measures) == len(channels) == len(steps) == len(pitches):
        raise ValueError("the columns of onsets differ in length")
    cell_starts = np.zeros(len(lengths) * len(roles) + 2, np.int32)
    keys = np.empty(len(steps), np.int32)
    last_step = _group(measures, channels, steps, pitches, lengths, len(roles), cell_starts, keys)
    if last_step < 0:
        raise ValueError("an onset lies outside the measures, channels or pitches of its score")
    cell_starts = cell_starts[:-1]
    steps, pitches = np.empty_like(keys), np.empty_like(keys)
    key_bits = np.zeros(2 * last_step + 2, np.int64)
    word_bits = np.zeros(last_step // 32 + 1, np.int64)
    count = _sort_cells(cell_starts, keys, key_bits, word_bits, steps, pitches)
    header = tempo, roles, _ints(programs), _ints(numerators), _ints(denominators), lengths
    return Score(*header, cell_starts, steps[:count], pitches[:count])


def _ints(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int32)


@lean_kernel
def _group(
    measures: Ints,
    channels: Ints,
    steps: Ints,
    pitches: Ints,
    measure_steps: Ints,
    channel_count: int,
    cell_starts: Ints,
    keys: Ints,
) -> int:
    """Counting sort by cell. Returns the highest step, or -1 for an onset that has no place."""
    last_step = 0
    for onset in range(len(steps)):
        measure, channel = measures[onset], channels[onset]
        if not (0 <= measure < len(measure_steps) and 0 <= channel < channel_count):
            return -1
        if not (0 <= steps[onset] < measure_steps[measure] and 0 <= pitches[onset] < PITCH_COUNT):
            return -1
        cell_starts[measure * channel_count + channel + 2] += 1
        last_step = max(last_step, steps[onset])
    for cell in range(2, len(cell_starts)):
        cell_starts[cell] += cell_starts[cell - 1]
    for onset in range(len(steps)):
        cursor = measures[onset] * channel_count + channels[onset] + 1
        keys[cell_starts[cursor]] = steps[onset] * PITCH_COUNT + pitches[onset]
        cell_starts[cursor] += 1
    return last_step


@lean_kernel
def _sort_cells(
    cell_starts: Ints, keys: Ints, key_bits: Longs, word_bits: Longs, steps: Ints, pitches: Ints
) -> int:
    """Sort each cell by setting a bit per key and reading the bits back, which merges equals."""
    count = start = 0
    for cell in range(1, len(cell_starts)):
        low, high = len(word_bits), -1
        for onset in range(start, cell_starts[cell]):
            word = keys[onset] >> 6
            key_bits[word] |= 1 << (keys[onset] & 63)
            word_bits[word >> 6] |= 1 << (word & 63)
            low, high = min(low, word >> 6), max(high, word >> 6)
        for group in range(low, high + 1):
            words, word_bits[group] = word_bits[group], 0
            while words:
                word = 64 * group + trailing_zeros(words)
                words &= words - 1
                bits, key_bits[word] = key_bits[word], 0
                while bits:
                    steps[count] = word >> 1
                    pitches[count] = 64 * (word & 1) + trailing_zeros(bits)
                    bits &= bits - 1
                    count += 1
        start, cell_starts[cell] = cell_starts[cell], count
    return count

"""Onsets into the cells of a score."""

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ints
from corpus.kernel import kernel, subkernel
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
    """A score from onsets in any order. Equal ones merge, and lists will do in place of arrays."""
    roles, lengths = _ints(roles), _ints(measure_steps)
    measures, channels, steps, pitches = np.array(onsets, np.int32)
    if not (
        _within(measures, len(lengths))
        and _within(steps, lengths[measures])
        and _within(channels, len(roles))
        and _within(pitches, PITCH_COUNT)
    ):
        raise ValueError("an onset lies outside the measures, channels or pitches of its score")
    barlines = _ints(np.append(0, lengths.cumsum()))
    times = barlines[measures] + steps
    order = np.lexsort((times, channels))
    starts = _ints(channels[order].searchsorted(np.arange(len(roles) + 1)))
    cells = fill_cells(starts[:-1].copy(), starts[1:], times[order], pitches[order], barlines)
    header = tempo, roles, _ints(programs), _ints(numerators), _ints(denominators), lengths
    return Score(*header, *cells)


@kernel
def fill_cells(
    firsts: Ints, stops: Ints, times: Ints, pitches: Ints, barlines: Ints
) -> tuple[Ints, Ints, Ints]:
    """A score's cell starts, steps and pitches, from each channel's range of notes in time order.

    `firsts` is used up.
    """
    cell_starts = np.empty((len(barlines) - 1) * len(firsts) + 1, np.int32)
    keys = np.empty(len(times), np.int32)
    count = _fill(firsts, stops, times, pitches, barlines, cell_starts, keys)
    steps = np.empty(count, np.int32)
    for onset in range(count):
        steps[onset], keys[onset] = keys[onset] >> 7, keys[onset] & 127
    return cell_starts, steps, keys[:count]


def _ints(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int32)


def _within(values: Ints, stop: int | Ints) -> bool:
    return bool(((values >= 0) & (values < stop)).all())


@subkernel
def _fill(
    cursors: Ints,
    stops: Ints,
    times: Ints,
    pitches: Ints,
    barlines: Ints,
    cell_starts: Ints,
    keys: Ints,
) -> int:
    cell_starts[0] = count = 0
    for measure in range(len(barlines) - 1):
        start, end = barlines[measure], barlines[measure + 1]
        for channel in range(len(cursors)):
            first, highest = count, -1
            note, stop = cursors[channel], stops[channel]
            while note < stop and times[note] < end:
                key = (times[note] - start) * PITCH_COUNT + pitches[note]
                if key > highest:
                    keys[count] = highest = key
                    count += 1
                else:
                    count += _insert(keys, first, count, key)
                note += 1
            cursors[channel] = note
            cell_starts[measure * len(cursors) + channel + 1] = count
    return count


@subkernel
def _insert(keys: Ints, first: int, stop: int, key: int) -> bool:
    """Put a note in its place in the last chord, unless it is there already."""
    place = stop
    while place > first and keys[place - 1] > key:
        keys[place] = keys[place - 1]
        place -= 1
    if place == first or keys[place - 1] < key:
        keys[place] = key
        return True
    for later in range(place, stop):
        keys[later] = keys[later + 1]
    return False

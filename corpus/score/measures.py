"""Barlines from time signatures."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import copy_of
from corpus.limits import MAX_MEASURES
from corpus.midi.model import Meters, Notes
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP, last_onset, to_grains

# Room for the measure that the last onset may snap into, and for meters shorter than that snap.
CAPACITY = MAX_MEASURES + 8
_REACH = GRAINS_PER_QUARTER // 8


class Measures(NamedTuple):
    barlines: Ints  # in steps: the start of each measure, then the end of the last
    numerators: Ints
    denominators: Ints


@allocating
def lay_measures(meters: Meters, ticks_per_quarter: int, notes: Notes) -> Measures:
    """The file's measures, as far as quantization can move its last onset, or to the CAPACITY."""
    room = np.empty((3, CAPACITY + 1), np.int32)
    count = _lay(meters, ticks_per_quarter, last_onset(notes), room[0], room[1], room[2])
    barlines = copy_of(room[0][: count + 1])
    return Measures(barlines, copy_of(room[1][:count]), copy_of(room[2][:count]))


@subkernel
def _lay(
    meters: Meters,
    ticks_per_quarter: int,
    last_tick: int,
    barlines: Ints,
    numerators: Ints,
    denominators: Ints,
) -> int:
    """Fill in measures and count them. Time runs in grains, so that 3/64 does not drift."""
    ticks, stated_numerators, stated_denominators = meters
    end = to_grains(last_tick, ticks_per_quarter) + _REACH
    count = start = 0
    for meter in range(len(ticks)):
        length = 4 * GRAINS_PER_QUARTER * stated_numerators[meter] // stated_denominators[meter]
        stop = end + length + GRAINS_PER_STEP
        if meter + 1 < len(ticks):
            change = to_grains(ticks[meter + 1], ticks_per_quarter)
            stop = min(stop, _settle_change(change, start, length))
        while start // GRAINS_PER_STEP < stop // GRAINS_PER_STEP:
            barlines[count] = start // GRAINS_PER_STEP
            if start // GRAINS_PER_STEP * GRAINS_PER_STEP > end or count == CAPACITY:
                return count
            numerators[count] = stated_numerators[meter]
            denominators[count] = stated_denominators[meter]
            count += 1
            start = min(start + length, stop)
    barlines[count] = start // GRAINS_PER_STEP
    return count


@subkernel
def _settle_change(change: int, start: int, length: int) -> int:
    """Where a signature takes effect. One that misses a barline by a few ticks means it."""
    if change % GRAINS_PER_STEP == 0:
        return change
    barline = start + max(change - start + length // 2, 0) // length * length
    if abs(change - barline) < _REACH:
        return barline
    return (change + GRAINS_PER_STEP // 2) // GRAINS_PER_STEP * GRAINS_PER_STEP

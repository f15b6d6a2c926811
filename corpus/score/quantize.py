"""Onsets to steps. Sequenced voices stay as they are; played ones snap to a subdivision."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.model import Notes
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP, to_grains
from corpus.score.feel import (
    BINS,
    GRAINS_PER_BIN,
    count_fitting,
    fill_histogram,
    find_lag,
    find_variance,
    hugs_sixteenths,
)
from corpus.score.subdivisions import Workspace, make_workspace, snap_played

_SEQUENCED_PERCENT = 95
_LEAST_SHIFT = 3  # bins; a smaller lag is ordinary scatter
_STEADY = 0.7  # the grid fit at which a lag is a habit


def _pulls() -> Ints:
    """The way from each grain of a quarter to a 16th within a 64th, or else to the fine grid."""
    phases = np.arange(GRAINS_PER_QUARTER)
    sixteenth, duple, triple = (
        unit // 2 - (phases + unit // 2) % unit
        for unit in GRAINS_PER_QUARTER // np.array([4, 8, 6])
    )
    fine = np.where(abs(duple) <= abs(triple), duple, triple)
    return np.array(np.where(abs(sixteenth) <= GRAINS_PER_QUARTER // 16, sixteenth, fine), np.int32)


_PULLS = _pulls()


class Quantized(NamedTuple):
    times: Ints  # per note, in steps from the start of the song; never falling within a voice
    shifts: Floats  # per voice, in quarter notes
    grid_fit: float


@allocating
def quantize(notes: Notes, ticks_per_quarter: int, barlines: Ints) -> Quantized:
    count = len(notes.ticks)
    times, shifts = np.empty(count, np.int32), zeros(len(notes.part_starts) - 1, np.float64)
    fitting = _quantize_voices(
        notes.part_starts,
        notes.ticks,
        notes.pitches,
        notes.duration_ticks,
        ticks_per_quarter,
        barlines,
        make_workspace(count),
        np.empty(BINS, np.int32),
        np.empty(BINS, np.int64),
        times,
        shifts,
    )
    return Quantized(times, shifts, fitting / count)


@subkernel
def _quantize_voices(
    starts: Ints,
    ticks: Longs,
    pitches: Ints,
    durations: Longs,
    ticks_per_quarter: int,
    barlines: Ints,
    work: Workspace,
    histogram: Ints,
    crowds: Longs,
    times: Ints,
    shifts: Floats,
) -> float:
    fitting = 0.0
    for voice in range(len(shifts)):
        notes, count = slice(starts[voice], starts[voice + 1]), starts[voice + 1] - starts[voice]
        exact = _place(ticks[notes], ticks_per_quarter, barlines, work, times[notes])
        if 100 * exact >= _SEQUENCED_PERCENT * count:
            fitting += exact
            continue
        fill_histogram(work.phases[:count], histogram)
        lag = find_lag(histogram, crowds)
        fit = count_fitting(histogram, lag)
        fitting += fit
        lag *= fit >= _STEADY * count
        shift = -lag * GRAINS_PER_BIN * (abs(lag) >= _LEAST_SHIFT)
        shifts[voice] = shift / GRAINS_PER_QUARTER
        if not hugs_sixteenths(histogram, lag):
            feel = lag * GRAINS_PER_BIN, shift, find_variance(histogram, lag)
            snap_played(
                pitches[notes], durations[notes], ticks_per_quarter, *feel, work, times[notes]
            )
    return fitting


@subkernel
def _place(
    ticks: Longs, ticks_per_quarter: int, barlines: Ints, work: Workspace, times: Ints
) -> int:
    """Find each onset's place in its quarter, and its time if the voice is sequenced.

    Returns how many lie on 32nds or 16th triplets, counted from the barline or the song's start.
    """
    exact = measure = time = 0
    start, end = 0, barlines[1] * GRAINS_PER_STEP
    scale, inexact = divmod(GRAINS_PER_QUARTER, ticks_per_quarter)
    for note in range(len(ticks)):
        grain = to_grains(ticks[note], ticks_per_quarter) if inexact else ticks[note] * scale
        while grain >= end:
            measure += 1
            start, end = end, barlines[measure + 1] * GRAINS_PER_STEP
        phase = np.uint32(grain - start) % np.uint32(GRAINS_PER_QUARTER)
        pull = _PULLS[phase]
        if start % (GRAINS_PER_QUARTER // 2) and _PULLS[grain % GRAINS_PER_QUARTER] == 0:
            pull = 0
        exact += pull == 0
        work.grains[note], work.phases[note] = grain, phase
        # Times must not fall. Where the two grids interleave, a stray gives way to an exact onset.
        time = max(time * (pull != 0), max(grain + pull, 0) // GRAINS_PER_STEP)
        times[note], earlier = time, note - 1
        while earlier >= 0 and times[earlier] > time:
            times[earlier], earlier = time, earlier - 1
    return exact

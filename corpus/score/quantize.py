"""Onsets to steps. Sequenced voices stay as they are; played ones snap to a subdivision."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import lean_kernel
from corpus.midi.model import Notes
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP, to_grains
from corpus.score.feel import BINS, GRAINS_PER_BIN, count_fitting, find_lag, find_variance, hugs_sixteenths
from corpus.score.subdivisions import Workspace, make_workspace, snap_played

SEQUENCED_PERCENT = 95
_LEAST_SHIFT = 3  # bins; a smaller lag is ordinary scatter
_STEADY = 0.7  # the grid fit at which a lag is a habit
_SIXTEENTH = GRAINS_PER_QUARTER // 4
_THIRTY_SECOND = GRAINS_PER_QUARTER // 8
_SEXTUPLET = GRAINS_PER_QUARTER // 6


class Quantized(NamedTuple):
    times: Ints  # per note, in steps from the start of the song
    shifts: Floats  # per voice, in quarter notes
    grid_fit: float


def quantize(notes: Notes, ticks_per_quarter: int, barlines: Ints) -> Quantized:
    count = len(notes.ticks)
    times, shifts = np.empty(count, np.int32), np.zeros(len(notes.part_starts) - 1)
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


@lean_kernel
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
        first, stop = starts[voice], starts[voice + 1]
        count = stop - first
        voice_times = times[first:stop]
        exact = _place(ticks[first:stop], ticks_per_quarter, barlines, work, voice_times)
        if 100 * exact >= SEQUENCED_PERCENT * count:
            fitting += exact
            continue
        for place in range(BINS):
            histogram[place] = 0
        for note in range(count):
            histogram[(work.phases[note] + GRAINS_PER_BIN // 2) // GRAINS_PER_BIN % BINS] += 1
        lag = find_lag(histogram, crowds)
        fit = count_fitting(histogram, lag)
        fitting += fit
        lag *= fit >= _STEADY * count
        variance = find_variance(histogram, lag)
        shift = -lag * GRAINS_PER_BIN * (abs(lag) >= _LEAST_SHIFT)
        shifts[voice] = shift / GRAINS_PER_QUARTER
        if abs(lag) <= 6 and hugs_sixteenths(histogram):
            continue
        snap_played(
            pitches[first:stop],
            durations[first:stop],
            ticks_per_quarter,
            lag * GRAINS_PER_BIN,
            shift,
            variance,
            work,
            voice_times,
        )
    return fitting


@lean_kernel
def _place(
    ticks: Longs, ticks_per_quarter: int, barlines: Ints, work: Workspace, times: Ints
) -> int:
    """Find each onset's place in its quarter, and its time if the voice is sequenced.

    Returns how many lie on 32nds or 16th triplets, counted from the barline or the song's start.
    """
    exact = measure = 0
    scale, inexact = divmod(GRAINS_PER_QUARTER, ticks_per_quarter)
    for note in range(len(ticks)):
        grain = to_grains(ticks[note], ticks_per_quarter) if inexact else ticks[note] * scale
        while grain >= barlines[measure + 1] * GRAINS_PER_STEP:
            measure += 1
        phase = (grain - barlines[measure] * GRAINS_PER_STEP) % GRAINS_PER_QUARTER
        work.grains[note], work.phases[note] = grain, phase
        if _is_on_grid(phase) or _is_on_grid(grain):
            exact += 1
        else:
            grain += _pull_of_grid(phase)
        times[note] = grain // GRAINS_PER_STEP
    return exact


@lean_kernel
def _is_on_grid(grain: int) -> bool:
    return grain % _THIRTY_SECOND == 0 or grain % _SEXTUPLET == 0


@lean_kernel
def _pull_of_grid(phase: int) -> int:
    """The way from a stray onset to a 16th within a 64th, or else to the nearest grid point."""
    pull = _SIXTEENTH // 2 - (phase + _SIXTEENTH // 2) % _SIXTEENTH
    if abs(pull) <= _SIXTEENTH // 4:
        return pull
    duple = _THIRTY_SECOND // 2 - (phase + _THIRTY_SECOND // 2) % _THIRTY_SECOND
    triple = _SEXTUPLET // 2 - (phase + _SEXTUPLET // 2) % _SEXTUPLET
    return duple if abs(duple) <= abs(triple) else triple

"""Onsets to steps. Sequenced voices stay as they are; played ones snap to a subdivision."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.model import Notes
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP, to_grains
from corpus.score.crowds import Line, count_merged, spread_crowds
from corpus.score.feel import (
    BINS,
    GRAINS_PER_BIN,
    count_fitting,
    fill_histogram,
    find_lag,
    find_variance,
    hugs_sixteenths,
)
from corpus.score.subdivisions import REACH, Workspace, make_workspace, snap_played
from corpus.score.tuplets import mark_tuplets, place_tuplets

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
    merged: int  # notes that are lost, since they fell on another of their pitch


@allocating
def quantize(notes: Notes, ticks_per_quarter: int, barlines: Ints, kit: int) -> Quantized:
    """`kit` is the voice of the drums, or -1."""
    count = len(notes.ticks)
    times, shifts = np.empty(count, np.int32), zeros(len(notes.part_starts) - 1, np.float64)
    room = make_workspace(count), np.empty(BINS, np.int32), np.empty(BINS, np.int64)
    grid_fit, merged = _quantize_voices(
        notes, ticks_per_quarter, barlines, kit, *room, times, shifts
    )
    return Quantized(times, shifts, grid_fit, merged)


@subkernel
def _quantize_voices(
    notes: Notes,
    ticks_per_quarter: int,
    barlines: Ints,
    kit: int,
    work: Workspace,
    histogram: Ints,
    crowds: Longs,
    times: Ints,
    shifts: Floats,
) -> tuple[float, int]:
    """The grid fit leaves tuplets out, since music at another tempo can look just like them."""
    fitting, judged, merged = 0.0, len(times), 0
    for voice in range(len(shifts)):
        own = slice(notes.part_starts[voice], notes.part_starts[voice + 1])
        ticks, pitches, durations = notes.ticks[own], notes.pitches[own], notes.duration_ticks[own]
        exact = _place(ticks, ticks_per_quarter, barlines, work, times[own])
        if exact == len(ticks):
            fitting += exact
            continue
        tuplets = mark_tuplets(pitches, durations, ticks_per_quarter, work)
        if tuplets:
            for note in range(len(ticks)):
                exact -= work.in_tuplet[note] * (_PULLS[work.phases[note]] == 0)
        is_sequenced = 100 * (exact + tuplets) >= _SEQUENCED_PERCENT * len(ticks)
        fit, lag = float(min(max(exact, 0), len(ticks) - tuplets)), 0
        if not is_sequenced:
            fill_histogram(work.phases[: len(ticks)], work.in_tuplet, histogram)
            lag = find_lag(histogram, crowds)
            fit = count_fitting(histogram, lag)
            lag *= fit >= _STEADY * (len(ticks) - tuplets)
        fitting, judged = fitting + fit, judged - tuplets
        shift = -lag * GRAINS_PER_BIN * (abs(lag) >= _LEAST_SHIFT)
        shifts[voice] = shift / GRAINS_PER_QUARTER
        # A step must be within reach of its onset both before and after the shift.
        reach = max(shift, 0) - REACH, min(shift, 0) + REACH
        if not is_sequenced and not hugs_sixteenths(histogram, lag):
            feel = lag * GRAINS_PER_BIN, reach[0], reach[1], find_variance(histogram, lag)
            snap_played(pitches, durations, ticks_per_quarter, *feel, work, times[own])
        if tuplets:
            place_tuplets(*reach, work, times[own])
        line = Line(pitches, durations, ticks_per_quarter, voice == kit)
        spread_crowds(line, *reach, work, times[own])
        merged += count_merged(pitches, ticks, times[own], work)
    return fitting / judged if judged else 1.0, merged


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

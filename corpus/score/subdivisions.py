"""Played-in voices: gather notes into chords, then give each beat the subdivision it needs.

A subdivision's cost is, roughly, the negative log of its likelihood.
"""

import math
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import lean_kernel
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP

REACH = GRAINS_PER_QUARTER // 8  # no onset moves further
_TOGETHER = 130
_STRUM_GAP = 330
_STRUM_SPAN = 800
_APART = 330

# 16ths, eighth triplets, 16th triplets and 32nds.
_UNITS = np.array([GRAINS_PER_QUARTER // parts for parts in (4, 3, 6, 8)])
_GRIDS = len(_UNITS)
_USUAL_SHARES = np.array([0.97, 0.015, 0.008, 0.007])
_CHORD_COSTS = np.array([0.3, 0.0, 0.7, 1.0])
_COLLISION_COST = 2.0
_SPREAD = 3.0
_FLOOR = 2000.0
_PRIOR = 1.0
_CAP = 3.0


class Workspace(NamedTuple):
    """Room for one voice at a time."""

    grains: Longs  # per note
    phases: Longs  # grains into its quarter
    chord_starts: Longs  # the first note of each chord
    centres: Longs  # per chord, in grains from the start of its beat
    beat_starts: Longs  # the first chord of each beat
    beat_grains: Longs
    costs: Floats  # beat by subdivision
    priors: Floats  # two rows by subdivision


def make_workspace(note_count: int) -> Workspace:
    size = note_count + 1
    grains, phases, chord_starts, centres, beat_starts, beat_grains = np.empty((6, size), np.int64)
    costs, priors = np.empty((size, _GRIDS)), np.empty((2, _GRIDS))
    return Workspace(grains, phases, chord_starts, centres, beat_starts, beat_grains, costs, priors)


@lean_kernel
def snap_played(
    pitches: Ints,
    durations: Longs,
    ticks_per_quarter: int,
    lag: int,
    shift: int,
    variance: float,
    work: Workspace,
    times: Ints,
) -> None:
    """Write each note's step, within reach of its onset both before and after the shift."""
    chord_count = _gather_chords(pitches, durations, ticks_per_quarter, work)
    beat_count = _gather_beats(chord_count, lag, work)
    _price_beats(beat_count, lag, _SPREAD * variance + _FLOOR, work)
    _learn_priors(beat_count, work)
    earliest, latest = max(shift, 0) - REACH, min(shift, 0) + REACH
    for beat in range(beat_count):
        unit, origin = _UNITS[_cheapest(beat, work)], work.beat_grains[beat]
        for chord in range(work.beat_starts[beat], work.beat_starts[beat + 1]):
            target = _nearest(work.centres[chord], unit)
            for note in range(work.chord_starts[chord], work.chord_starts[chord + 1]):
                onset = work.grains[note] - origin
                place = target
                if not earliest <= place - onset <= latest:
                    place = _nearest(onset + (earliest + latest) // 2, _UNITS[0])
                if not earliest <= place - onset <= latest:
                    place = _nearest(onset + (earliest + latest) // 2, _UNITS[3])
                times[note] = max(origin + place, 0) // GRAINS_PER_STEP


@lean_kernel
def _nearest(grain: int, unit: int) -> int:
    return (grain + unit // 2) // unit * unit


@lean_kernel
def _gather_chords(pitches: Ints, durations: Longs, ticks_per_quarter: int, work: Workspace) -> int:
    """Notes are one chord if struck together, or in quick succession and held, as in a strum."""
    work.chord_starts[0] = first = 0
    count = 1
    for note in range(1, len(pitches)):
        gap = work.grains[note] - work.grains[note - 1]
        held = 5 * durations[note - 1] > ticks_per_quarter and pitches[note] != pitches[note - 1]
        span = work.grains[note] - work.grains[first]
        if gap > (_STRUM_GAP if held else _TOGETHER) or span > _STRUM_SPAN:
            work.chord_starts[count] = first = note
            count += 1
    work.chord_starts[count] = len(pitches)
    return count


@lean_kernel
def _gather_beats(chord_count: int, lag: int, work: Workspace) -> int:
    count = 0
    for chord in range(chord_count):
        first, last = work.chord_starts[chord], work.chord_starts[chord + 1] - 1
        centre = (work.grains[first] + work.grains[last]) // 2 - lag
        origin = work.grains[first] - work.phases[first]
        origin += (centre - origin + REACH // 2) // GRAINS_PER_QUARTER * GRAINS_PER_QUARTER
        if count == 0 or origin != work.beat_grains[count - 1]:
            work.beat_starts[count], work.beat_grains[count] = chord, origin
            count += 1
        work.centres[chord] = centre - origin
    work.beat_starts[count] = chord_count
    return count


@lean_kernel
def _price_beats(beat_count: int, lag: int, spread: float, work: Workspace) -> None:
    """A subdivision pays for the distance that chords move, and for those that it runs together."""
    for beat in range(beat_count):
        for grid in range(_GRIDS):
            cost = 0.0
            last_target = last_centre = -GRAINS_PER_QUARTER
            for chord in range(work.beat_starts[beat], work.beat_starts[beat + 1]):
                centre = work.centres[chord]
                target = _nearest(centre, _UNITS[grid])
                cost += _CAP * np.sqrt(1 + (target - centre) ** 2 / spread) + _CHORD_COSTS[grid]
                if target == last_target and centre - last_centre > _APART:
                    cost += _COLLISION_COST
                last_target, last_centre = target, centre
            work.costs[beat, grid] = cost


@lean_kernel
def _learn_priors(beat_count: int, work: Workspace) -> None:
    """Make the subdivisions that this voice often needs cheap, so that close calls go one way."""
    for attempt in range(3):
        for grid in range(_GRIDS):
            work.priors[1, grid] = 8 * _USUAL_SHARES[grid]
        for beat in range(beat_count if attempt else 0):
            work.priors[1, _cheapest(beat, work)] += 1
        for grid in range(_GRIDS):
            # A logarithm in straight pieces: libraries differ in the last digit of a true one.
            mantissa, exponent = math.frexp(work.priors[1, grid])
            work.priors[0, grid] = -0.7 * _PRIOR * (exponent + 2 * mantissa)


@lean_kernel
def _cheapest(beat: int, work: Workspace) -> int:
    best, least = 0, work.costs[beat, 0] + work.priors[0, 0]
    for grid in range(1, _GRIDS):
        cost = work.costs[beat, grid] + work.priors[0, grid]
        if cost < least:
            best, least = grid, cost
    return best

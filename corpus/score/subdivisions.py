"""Played-in voices: gather notes into chords, then give each beat the subdivision it needs.

A subdivision's cost is, roughly, the negative log of its likelihood.
"""

import math
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP
from corpus.score.model import PITCH_COUNT

REACH = GRAINS_PER_QUARTER // 8  # no onset moves further
_TOGETHER = GRAINS_PER_QUARTER // 30
STRUM_GAP = 330  # two 32nds that are each a little off stay further apart than this
_STRUM_SPAN = GRAINS_PER_QUARTER // 5
_EARLY = REACH // 2  # a beat takes in the chords this much before it

# 16ths, eighth triplets, 16th triplets and 32nds.
_UNITS = np.array([GRAINS_PER_QUARTER // parts for parts in (4, 3, 6, 8)])
_GRIDS = len(_UNITS)
# Where each subdivision puts a chord, by slice of the beat. No slice straddles two answers.
_SLICE = 80
_TARGETS = (
    (np.arange(-_EARLY, GRAINS_PER_QUARTER, _SLICE)[:, None] + _UNITS // 2) // _UNITS * _UNITS
)
_USUAL_SHARES = np.array([0.97, 0.015, 0.008, 0.007])
_CHORD_COSTS = np.array([0.3, 0.0, 0.7, 1.0])  # a finer grid is near any onset by chance
_COLLISION_COST = 2.0
_LEAST_VARIANCE = 700.0  # grains squared
_SLIP = 1.5  # standard deviations


class Workspace(NamedTuple):
    """Room for one voice at a time."""

    costs: Floats  # beat by subdivision
    priors: Floats  # each subdivision's cost in this voice, and a row for counting
    grains: Longs  # per note
    phases: Longs  # grains into its quarter
    chords: Longs  # the one that it belongs to
    chord_starts: Longs  # the first note of each chord
    centres: Longs  # per chord: where it is in its beat, and at last where it goes in the song
    beat_starts: Longs  # the first chord of each beat
    beat_grains: Longs
    in_tuplet: Longs  # per note
    strikes: Longs  # a note for each pitch


@allocating
def make_workspace(note_count: int) -> Workspace:
    size = note_count + 1
    costs, c = np.empty((size + 2, _GRIDS), np.float64), np.empty((8, size), np.int64)
    strikes = np.empty(PITCH_COUNT, np.int64)
    return Workspace(costs[2:], costs[:2], c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], strikes)


@subkernel
def snap_played(
    pitches: Ints,
    durations: Longs,
    ticks_per_quarter: int,
    lag: int,
    earliest: int,
    latest: int,
    variance: float,
    work: Workspace,
    times: Ints,
) -> None:
    """Write each note's step, from `earliest` to `latest` grains off its onset."""
    chord_count = _gather_chords(pitches, durations, ticks_per_quarter, work)
    beat_count = _gather_beats(chord_count, lag, work)
    _price_beats(beat_count, np.sqrt(variance + _LEAST_VARIANCE), work)
    _learn_priors(beat_count, work)
    _place_chords(beat_count, earliest, latest, work)
    time = 0
    for note in range(len(times)):
        place, onset = work.centres[work.chords[note]], work.grains[note]
        place = _within(place, onset + earliest, onset + latest, onset - work.phases[note])
        times[note] = time = max(time, max(place, 0) // GRAINS_PER_STEP)


@subkernel
def _place_chords(beat_count: int, earliest: int, latest: int, work: Workspace) -> None:
    """Each chord goes to its beat's subdivision, or else to a point that its notes all reach."""
    for beat in range(beat_count):
        grid, origin = _cheapest(work.costs[beat], work.priors[0]), work.beat_grains[beat]
        for chord in range(work.beat_starts[beat], work.beat_starts[beat + 1]):
            place = origin + _TARGETS[work.centres[chord] // _SLICE, grid]
            first, last = work.chord_starts[chord], work.chord_starts[chord + 1] - 1
            low, high = work.grains[last] + earliest, work.grains[first] + latest
            work.centres[chord] = _within(place, low, high, origin)


@subkernel
def _within(place: int, low: int, high: int, origin: int) -> int:
    """In place of a point outside a range, a 16th or a 32nd inside it, if there is one."""
    if low <= place <= high:
        return place
    sixteenth = high - (high - origin) % (GRAINS_PER_QUARTER // 4)
    thirty_second = high - (high - origin) % (GRAINS_PER_QUARTER // 8)
    return sixteenth if sixteenth >= low else thirty_second if thirty_second >= low else place


@subkernel
def is_held(pitches: Ints, durations: Longs, note: int, ticks_per_quarter: int) -> bool:
    """Whether the note before this one rings on, as in a strum."""
    is_long = 5 * durations[note - 1] > ticks_per_quarter
    return bool(is_long & (pitches[note] != pitches[note - 1]))


@subkernel
def _gather_chords(pitches: Ints, durations: Longs, ticks_per_quarter: int, work: Workspace) -> int:
    """Notes are one chord if struck together, or in quick succession and held, as in a strum."""
    grains, starts = work.grains, work.chord_starts
    starts[0] = work.chords[0] = chord = 0
    first_grain = grains[0]
    for note in range(1, len(pitches)):
        held = is_held(pitches, durations, note, ticks_per_quarter)
        gap, span = grains[note] - grains[note - 1], grains[note] - first_grain
        is_new = (gap > (STRUM_GAP if held else _TOGETHER)) | (span > _STRUM_SPAN)
        starts[chord + 1] = note  # overwritten until a chord does start, which spares a branch
        chord += is_new
        first_grain += is_new * span
        work.chords[note] = chord
    starts[chord + 1] = len(pitches)
    return chord + 1


@subkernel
def _gather_beats(chord_count: int, lag: int, work: Workspace) -> int:
    count, last_origin = 0, -1
    for chord in range(chord_count):
        first, last = work.chord_starts[chord], work.chord_starts[chord + 1] - 1
        centre = (work.grains[first] + work.grains[last]) // 2 - lag + _EARLY
        place = (centre - work.grains[first] + work.phases[first]) % GRAINS_PER_QUARTER
        origin = centre - place
        work.beat_starts[count], work.beat_grains[count] = chord, origin
        work.centres[chord] = place
        count += origin != last_origin
        last_origin = origin
    work.beat_starts[count] = chord_count
    return count


@subkernel
def _price_beats(beat_count: int, scatter: float, work: Workspace) -> None:
    """A subdivision pays for the distance that chords move, and for those that it runs together.

    Far moves cost in proportion rather than squared, since every player slips now and then.
    """
    last_centre, scale = 0, 1 / scatter
    for beat in range(beat_count):
        for grid in range(_GRIDS):
            work.costs[beat, grid] = 0
        for chord in range(work.beat_starts[beat], work.beat_starts[beat + 1]):
            centre = work.centres[chord]
            targets, last_targets = _TARGETS[centre // _SLICE], _TARGETS[last_centre // _SLICE]
            apart = (centre - last_centre > STRUM_GAP) & (chord > work.beat_starts[beat])
            for grid in range(_GRIDS):
                distance = abs(targets[grid] + _EARLY - centre) * scale
                near = min(distance, _SLIP)
                work.costs[beat, grid] += (
                    near * (distance - near / 2)
                    + _CHORD_COSTS[grid]
                    + _COLLISION_COST * (apart & (targets[grid] == last_targets[grid]))
                )
            last_centre = centre


@subkernel
def _learn_priors(beat_count: int, work: Workspace) -> None:
    """Make the subdivisions that this voice often needs cheap, so that close calls go one way."""
    for attempt in range(3):
        for grid in range(_GRIDS):
            work.priors[1, grid] = 8 * _USUAL_SHARES[grid]
        for beat in range(beat_count if attempt else 0):
            work.priors[1, _cheapest(work.costs[beat], work.priors[0])] += 1
        for grid in range(_GRIDS):
            # A logarithm in straight pieces: libraries differ in the last digit of a true one.
            mantissa, exponent = math.frexp(work.priors[1, grid])
            work.priors[0, grid] = -0.7 * (exponent + 2 * mantissa)


@subkernel
def _cheapest(costs: Floats, priors: Floats) -> int:
    best, least = 0, costs[0] + priors[0]
    for grid in range(1, _GRIDS):
        cost = costs[grid] + priors[grid]
        best = grid if cost < least else best
        least = min(least, cost)
    return best

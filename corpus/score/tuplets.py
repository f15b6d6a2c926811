"""Sequenced runs that divide the beat otherwise than 32nds or 16th triplets do."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import subkernel
from corpus.score.clock import GRAINS_PER_QUARTER, GRAINS_PER_STEP
from corpus.score.subdivisions import STRUM_GAP, Workspace, is_held

_LEAST_ONSETS = 5
_LEAST_SLACK = GRAINS_PER_QUARTER // 128  # some sequencers add up a rounded length
# By a run's onsets in two quarters: the division of the quarter that they lie on, or 0 for none.
_DIVISIONS = np.zeros(49, np.int64)
_DIVISIONS[[5, 7, 9, 10, 14]] = 5, 7, 9, 5, 7
_DIVISIONS[18::2] = range(9, 25)


@subkernel
def mark_tuplets(pitches: Ints, durations: Longs, ticks_per_quarter: int, work: Workspace) -> int:
    """Set `work.in_tuplet` for the notes of such runs, and count them."""
    grains, slack = work.grains, max(GRAINS_PER_QUARTER // ticks_per_quarter - 1, _LEAST_SLACK)
    first = latest = run_gap = marked = work.in_tuplet[0] = 0
    onsets = 1
    for note in range(1, len(pitches)):
        work.in_tuplet[note] = 0
        gap = grains[note] - grains[note - 1]
        if gap == 0:
            continue
        is_strum = gap <= STRUM_GAP and is_held(pitches, durations, note, ticks_per_quarter)
        if is_strum or abs(gap - run_gap) > slack + 1:
            marked += _mark_run(first, note, onsets, slack, work)
            first, onsets, run_gap = (note, 0, 0) if is_strum else (latest, 1, gap)
        latest, onsets = note, onsets + 1
    return marked + _mark_run(first, len(pitches), onsets, slack, work)


@subkernel
def _mark_run(first: int, stop: int, onsets: int, slack: int, work: Workspace) -> int:
    """Evenness is not enough: music at another tempo than the file's has that too."""
    if onsets < _LEAST_ONSETS:
        return 0
    span = work.grains[stop - 1] - work.grains[first]
    rate = (2 * GRAINS_PER_QUARTER * (onsets - 1) + span // 2) // span
    if rate >= len(_DIVISIONS) or not _DIVISIONS[rate]:
        return 0
    for note in range(first, stop):
        off = work.phases[note] * _DIVISIONS[rate] % GRAINS_PER_QUARTER
        if min(off, GRAINS_PER_QUARTER - off) > slack * _DIVISIONS[rate]:
            return 0
    marked = 0
    for note in range(first, stop):
        marked += 1 - work.in_tuplet[note]
        work.in_tuplet[note] = 1
    return marked


@subkernel
def place_tuplets(earliest: int, latest: int, work: Workspace, times: Ints) -> None:
    """Each goes to its nearest step within reach, and the notes around it give way."""
    floor, ceiling = 0, np.iinfo(np.int32).max + 0
    for note in range(len(times)):
        if work.in_tuplet[note]:
            reach = min(max(GRAINS_PER_STEP // 2, earliest + GRAINS_PER_STEP - 1), latest)
            floor = times[note] = max(work.grains[note] + reach, 0) // GRAINS_PER_STEP
        times[note] = max(times[note], floor)
    for note in range(len(times) - 1, -1, -1):
        times[note] = ceiling = min(times[note], ceiling)

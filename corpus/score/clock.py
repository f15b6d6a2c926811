"""One unit of time for all files, and the prevailing tempo."""

import numpy as np

from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.model import Notes, Tempos
from corpus.score.model import MAX_TEMPO, MIN_TEMPO, STEPS_PER_QUARTER

GRAINS_PER_STEP = 160
GRAINS_PER_QUARTER = STEPS_PER_QUARTER * GRAINS_PER_STEP
MICROSECONDS_PER_MINUTE = 60_000_000


@subkernel
def to_grains(tick: int, ticks_per_quarter: int) -> int:
    """A time in grains. It is rounded to an odd number, so it compares with any step exactly."""
    scaled = tick * (GRAINS_PER_QUARTER // 2)
    pairs = scaled // ticks_per_quarter
    return 2 * pairs + (pairs * ticks_per_quarter != scaled)


@subkernel
def last_onset(notes: Notes) -> int:
    last = 0
    for stop in notes.part_starts[1:]:
        last = max(last, notes.ticks[stop - 1])
    return last


@allocating
def prevailing_tempo(tempos: Tempos, last_tick: int) -> int:
    """The tempo, in whole quarter notes per minute, that holds for the most ticks."""
    ticks, microseconds = tempos
    spans, longest = zeros(MAX_TEMPO + 1, np.int64), MIN_TEMPO
    for change in range(len(ticks)):
        if ticks[change] > last_tick:
            break
        stop = min(ticks[change + 1], last_tick + 1) if change + 1 < len(ticks) else last_tick + 1
        tempo = (MICROSECONDS_PER_MINUTE + microseconds[change] // 2) // microseconds[change]
        tempo = min(max(tempo, MIN_TEMPO), MAX_TEMPO)
        spans[tempo] += stop - ticks[change]
        if spans[tempo] > spans[longest]:
            longest = tempo
    return longest

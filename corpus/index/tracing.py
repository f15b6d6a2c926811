"""Following a tune note by note along a line that may add, drop, change or split some notes."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints
from corpus.index.contours import INTERVAL_POINTS
from corpus.index.lines import OCTAVE
from corpus.kernel import kernel, subkernel

ANY_RHYTHM = 0.0

_MOST_SKIPPED = 2  # notes in a row, on either side
_FOR_AN_EXTRA_NOTE = 2.0  # points lost
# The shares of a note's points that rest on its time, and on how often it is struck.
_FOR_TIME, _FOR_STRIKES, _FOR_STRIKES_ALONE = 0.5, 0.1, 0.3


class Line(NamedTuple):
    """The plain notes of one channel."""

    times: Ints
    pitches: Ints
    strikes: Ints


class Traces(NamedTuple):
    """For each note of the line, the best way to follow the tune that ends there."""

    agreement: Floats  # from 0 to 1
    firsts: Ints  # the line's note at which it starts
    own_firsts: Ints  # the tune's notes at which it starts and ends
    own_lasts: Ints


def trace(tune: Line, line: Line, stretch: float) -> Traces:
    """The line's note values are `stretch` times the tune's. Rare intervals count for more."""
    worths = INTERVAL_POINTS[np.diff(tune.pitches, prepend=tune.pitches[0]) % OCTAVE]
    points, starts = _trace(tune, line, stretch, worths)
    lasts, notes = points.argmax(axis=0).astype(np.int32), np.arange(len(line.times))
    firsts, own_firsts = np.divmod(starts[lasts, notes], len(tune.times))
    return Traces(points[lasts, notes] / worths.sum(), firsts, own_firsts, lasts)


@kernel
def _trace(tune: Line, line: Line, stretch: float, worths: Ints) -> tuple[Floats, Ints]:
    """By the tune's note and the line's that it lies on: the points so far, and where from."""
    count, size = len(tune.times), len(line.times)
    points, starts = np.empty((count, size)), np.empty((count, size), np.int32)
    keys = np.empty((count, size), np.int8)  # a path stays in one
    for own in range(count):
        for note in range(size):
            keys[own, note] = key = (line.pitches[note] - tune.pitches[own]) % OCTAVE
            worth = worths[own] * _struck_alike(tune, own, line.strikes[note], stretch)
            best, start = worth, note * count + own
            for own_before in range(max(own - 1 - _MOST_SKIPPED, 0), own):
                for before in range(max(note - 1 - _MOST_SKIPPED, 0), note):
                    if keys[own_before, before] == key:
                        asked = stretch * (tune.times[own] - tune.times[own_before])
                        gain = worth * _timed_alike(asked, line.times[note] - line.times[before])
                        gain -= _FOR_AN_EXTRA_NOTE * (note - before - 1)
                        if points[own_before, before] + gain > best:
                            best = points[own_before, before] + gain
                            start = starts[own_before, before]
            points[own, note], starts[own, note] = best, start
    return points, starts


@subkernel
def _struck_alike(tune: Line, own: int, strikes: int, stretch: float) -> float:
    is_cut_off = (own == 0 or own == len(tune.strikes) - 1) and strikes > tune.strikes[own]
    if is_cut_off or strikes == tune.strikes[own]:
        return 1.0
    return 1 - (_FOR_STRIKES_ALONE if stretch == ANY_RHYTHM else _FOR_STRIKES)


@subkernel
def _timed_alike(asked: float, gap: int) -> float:
    if asked == ANY_RHYTHM:
        return 1.0
    return 1 - _FOR_TIME * min(2 * abs(gap - asked) / max(gap, asked), 1)

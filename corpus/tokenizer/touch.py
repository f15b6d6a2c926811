"""What the values of `vel` and `hold` stand for, and which are near enough to a note's own.

A set of values is an integer with a bit for each.
"""

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import subkernel
from corpus.score.model import LONGEST_NOTE_STEPS, STEPS_PER_QUARTER, Score
from corpus.score.music import Music
from corpus.tokenizer.vocabulary import HELD_STEPS, RELATIVE_HOLDS, VELOCITIES

VELOCITY_TOLERANCE = 4
LENGTH_TOLERANCE_STEPS, LENGTH_TOLERANCE_SHARE = STEPS_PER_QUARTER / 8, 0.15

LEVELS = np.array(VELOCITIES)
_ERRORS = abs(np.arange(128)[:, None] - LEVELS)
NEAREST_LEVEL = _ERRORS.argmin(axis=1)
NEAR_LEVELS = (_ERRORS <= VELOCITY_TOLERANCE) @ (1 << np.arange(len(LEVELS)))
FIRST_LEVEL = VELOCITIES.index(80)

LEGATO, _MOST, _HALF, _TO_BARLINE = map(RELATIVE_HOLDS.index, ("legato", "most", "half", "out"))
_RELATIVE_COUNT = len(RELATIVE_HOLDS)
_STEPS = np.array(HELD_STEPS)
_WHOLE_STEPS = np.arange(2 * LONGEST_NOTE_STEPS)
_FIRST_OF_AT_LEAST = _RELATIVE_COUNT + _STEPS.searchsorted(_WHOLE_STEPS)
_NEAREST_HOLD = _RELATIVE_COUNT + ((_STEPS[1:] + _STEPS[:-1]) / 2).searchsorted(_WHOLE_STEPS)


def is_within_tolerance(source: Music, decoded: Music) -> bool:
    """Whether the decoded expression is as near to its source's as the tokens promise."""
    ours, theirs = source.expression, decoded.expression
    if ours is None or theirs is None:
        return ours is theirs
    allowed = np.maximum(LENGTH_TOLERANCE_STEPS, LENGTH_TOLERANCE_SHARE * ours.lengths)
    exact = ("programs", "volumes", "pans", "tempo_times", "tempos")
    return bool(
        (abs(ours.velocities - theirs.velocities) <= VELOCITY_TOLERANCE).all()
        and (abs(ours.lengths - theirs.lengths) <= allowed).all()
        and all(np.array_equal(getattr(ours, name), getattr(theirs, name)) for name in exact)
    )


@subkernel
def find_gaps(score: Score, gaps: Ints, rests: Ints) -> None:
    """Each onset's steps to the next in its cell, or else to the barline, and to the barline."""
    for cell in range(len(score.cell_starts) - 1):
        step = following = barline = score.measure_steps[cell // len(score.roles)]
        for onset in range(score.cell_starts[cell + 1] - 1, score.cell_starts[cell] - 1, -1):
            if score.steps[onset] < step:
                following, step = step, score.steps[onset]
            gaps[onset], rests[onset] = following - step, barline - step


@subkernel
def held_steps(hold: int, gap: int, rest: int) -> float:
    if hold == LEGATO:
        return float(gap)
    if hold == _MOST:
        return 0.75 * gap
    if hold == _HALF:
        return 0.5 * gap
    return float(rest if hold == _TO_BARLINE else _STEPS[hold - _RELATIVE_COUNT])


@subkernel
def near_holds(length: float, gap: int, rest: int) -> tuple[int, int]:
    """The set of holds within the tolerance of a length, and the best of them."""
    # Just inside, so that no rounding in ticks or seconds carries a length over.
    tolerance = max(LENGTH_TOLERANCE_STEPS, LENGTH_TOLERANCE_SHARE * length) - 0.06
    first = _FIRST_OF_AT_LEAST[int(max(length - tolerance, 0.0)) + 1]
    holds = (1 << _FIRST_OF_AT_LEAST[int(length + tolerance) + 1]) - (1 << first)
    best = _NEAREST_HOLD[int(length + 0.5)]
    # A relative hold may be a step worse, since it also suits the notes of other rhythms.
    least_error = abs(held_steps(best, gap, rest) - length) + 1
    for hold in range(_RELATIVE_COUNT):
        error = abs(held_steps(hold, gap, rest) - length)
        if error < tolerance:
            holds |= 1 << hold
            if error < least_error:
                best, least_error = hold, error
    return holds, best


@subkernel
def nearest_in(values: int, best: int) -> int:
    """The member of a set that is closest in number to the best value."""
    for distance in range(63):
        if best >= distance and values >> (best - distance) & 1:
            return best - distance
        if best + distance < 63 and values >> (best + distance) & 1:
            return best + distance
    return best

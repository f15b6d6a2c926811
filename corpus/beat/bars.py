"""Barlines from the network's opinion of each beat."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Longs
from corpus.beat.network import BAR_LENGTHS
from corpus.kernel import lean_kernel
from corpus.score.network import Singles

# A state is a place in a bar of one of BAR_LENGTHS.
_LENGTHS = np.repeat(BAR_LENGTHS, BAR_LENGTHS)
_PLACES = np.concatenate([np.arange(length) for length in BAR_LENGTHS])
_HALF_BAR_COST, _ODD_BAR_COST, _METER_COST = 11.0, 21.0, 40.0
_BOLDNESS = 0.6  # of those costs: one likely path stands for many that change a bar sooner or later
_OWN_LEAD = 8.0  # of the file's meter over another, and again of its first downbeat


class Bars(NamedTuple):
    lengths: Longs  # in beats; the first may be a pickup
    numerators: Longs


def _costs() -> Floats:
    """From state to state."""
    costs = np.full((len(_PLACES), len(_PLACES)), np.inf)
    for state, (place, length) in enumerate(zip(_PLACES, _LENGTHS, strict=True)):
        if place + 1 < length:
            costs[state, state + 1] = 0
            costs[state, state - place] = (
                _HALF_BAR_COST if 2 * place + 2 == length else _ODD_BAR_COST
            )
        else:
            costs[state, _PLACES == 0] = _METER_COST
            costs[state, state - place] = 0
    return costs


COSTS = _costs()


def find_bars(odds: Singles) -> Bars:
    return _as_bars(_likeliest(odds.astype(np.float64)))


def better_bars(odds: Singles, length: int, first_downbeat: int) -> Bars | None:
    """Bars that beat the file's own, which are all of this length."""
    beats, favoured = np.arange(odds.shape[1]), odds.astype(np.float64)
    own = np.flatnonzero(length == _LENGTHS)[(beats - first_downbeat) % length]
    favoured[length == _LENGTHS, 0] += _OWN_LEAD
    favoured[own[0], 0] += _OWN_LEAD
    states = _likeliest(favoured)
    return None if np.array_equal(states, own) else _as_bars(states)


def _likeliest(odds: Floats) -> Longs:
    states = np.empty(odds.shape[1], np.int64)
    _find_states(odds, _BOLDNESS * COSTS, np.zeros(odds.shape, np.int64), states)
    return states


def _as_bars(states: Longs) -> Bars:
    """The last bar is whole, and a bar of one beat joins the bar before it."""
    is_start = _PLACES[states] == 0
    is_start[1:-1] &= ~is_start[2:]
    is_start[0] = True
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(states) - 1 + (_LENGTHS - _PLACES)[states[-1]])
    numerators = lengths.copy()
    numerators[0] = max(lengths[0], _LENGTHS[states[0]])
    return Bars(lengths, numerators)


@lean_kernel
def _find_states(totals: Floats, costs: Floats, origins: Longs, states: Longs) -> None:
    """Viterbi's algorithm. `totals` begin as each state's odds at each beat."""
    for beat in range(1, len(states)):
        for state in range(len(costs)):
            highest = -np.inf
            for last in range(len(costs)):
                if totals[last, beat - 1] - costs[last, state] > highest:
                    highest = totals[last, beat - 1] - costs[last, state]
                    origins[state, beat] = last
            totals[state, beat] += highest
    best = 0
    for state in range(len(costs)):
        best = state if totals[state, -1] > totals[best, -1] else best
    for beat in range(len(states) - 1, -1, -1):
        states[beat] = best
        best = origins[best, beat]

"""Following a pulse through a song as its tempo drifts.

Time runs in frames, 48 to the usual beat. The best path is the row of beats that has accents on
its beats and onsets on their subdivisions, and whose length changes least from beat to beat.
"""

import numpy as np

from corpus.arrays import Floats, Longs
from corpus.beat.pulse import blurred, envelope
from corpus.beat.timeline import Sounds, interpolate, nearest
from corpus.kernel import lean_kernel, subkernel
from corpus.score.network import Singles

_USUAL, _SHORTEST, _LONGEST = 48, 37, 63  # frames in a beat
_MARGIN = 2 * _LONGEST  # silent frames at each end
_BEND = 4  # frames by which a beat may differ from the last, at a cost that grows as the square
_BEND_COST = 0.12
_JUMP_COST = 5.0  # of any greater change
_STRAYING_COST = 0.001  # by the square of a beat's difference from the usual
_ACCENT_WORTH = 1.0  # on a beat, against an onset on any subdivision

# Where an onset belongs, and how far it is trusted, by 48ths of a beat.
_POINTS, _TRUST = np.array([0, 12, 16, 24, 32, 36, 48]), np.array([1, 0.4, 0.3, 0.8, 0.3, 0.4, 1])
_DISTANCES = abs(np.arange(48)[:, None] + 0.5 - _POINTS)
_TARGETS = _POINTS[_DISTANCES.argmin(axis=1)] / 48
_WEIGHTS = _TRUST[_DISTANCES.argmin(axis=1)] * (_DISTANCES.min(axis=1) < 4)


def follow(sounds: Sounds, accents: Floats, period: float) -> Floats:
    """Beats in seconds, from the last one at or before 0 until after the last onset."""
    frame_seconds = period / _USUAL
    frames = sounds.starts / frame_seconds + _MARGIN
    size = int(frames.max()) + _MARGIN + 2 * _LONGEST
    onsets = _peaks(frames, sounds.velocities.astype(np.float64), size)
    downs = onsets + np.float32(_ACCENT_WORTH) * _peaks(frames, accents, size)
    totals = np.zeros((_LONGEST + 1 - _SHORTEST, size), np.float32)
    path = np.empty(size // _SHORTEST + 1, np.int64)
    first = _find_path(downs, onsets, totals, np.empty((2, _SHORTEST), np.float32), path)
    beats = _polished((path[first:] - _MARGIN).astype(np.float64) * frame_seconds, sounds.starts)
    return beats[beats.searchsorted(0, "right") - 1 :]


def _peaks(frames: Floats, weights: Floats, size: int) -> Singles:
    """About 1 at a usual event and 0 on average, so that more beats gain nothing by chance."""
    values = envelope(frames, weights, size)
    totals = np.cumsum(values)
    usual = np.cumsum(values * values)[-1] / totals[-1]
    values[6:-6] -= (totals[12:] - totals[:-12]) / 12
    return np.asarray(values / usual, np.float32)


@lean_kernel
def _find_path(downs: Singles, onsets: Singles, totals: Singles, room: Singles, path: Longs) -> int:
    """`totals[row, frame]` is the best path's worth up to a beat of that length that ends there.

    Fills the end of `path`, and returns where it begins. No beat ends within the shortest beat of
    its start, so that many frames are taken at once.
    """
    jumps, bests, end = room[0], room[1], 0
    for start in range(0, len(downs) - _LONGEST - _SHORTEST, _SHORTEST):
        end = start + _SHORTEST
        for frame in range(_SHORTEST):
            jumps[frame] = -np.inf
        for row in range(len(totals)):
            _raise_to(jumps, totals[row, start:], _JUMP_COST)
        for row in range(len(totals)):
            for frame in range(_SHORTEST):
                bests[frame] = jumps[frame]
            for last in range(max(row - _BEND, 0), min(row + _BEND + 1, len(totals))):
                _raise_to(bests, totals[last, start:], _change_cost(row, last))
            length = _SHORTEST + row
            _add_beat(bests, downs[start:], onsets[start:], length, totals[row, start + length :])
    row, frame = 0, end
    for last in range(len(totals)):
        for other in range(end - _SHORTEST, end + _SHORTEST):
            if totals[last, other] > totals[row, frame]:
                row, frame = last, other
    first = len(path) - 1
    path[first] = frame
    while frame >= _SHORTEST + row:
        frame, first = frame - _SHORTEST - row, first - 1
        path[first], best, highest = frame, row, -np.inf
        for last in range(len(totals)):
            if totals[last, frame] - _change_cost(row, last) > highest:
                best, highest = last, totals[last, frame] - _change_cost(row, last)
        row = best
    return first


@subkernel
def _change_cost(row: int, last: int) -> float:
    return _BEND_COST * (row - last) ** 2 if abs(row - last) <= _BEND else _JUMP_COST


@subkernel
def _raise_to(bests: Singles, totals: Singles, cost: float) -> None:
    for frame in range(len(bests)):
        total = totals[frame] - np.float32(cost)
        bests[frame] = total if total > bests[frame] else bests[frame]


@subkernel
def _add_beat(bests: Singles, downs: Singles, onsets: Singles, length: int, out: Singles) -> None:
    """A beat is divided in four or in three, whichever has more onsets."""
    second, half = onsets[(length + 2) // 4 :], onsets[(length + 1) // 2 :]
    fourth = onsets[(3 * length + 2) // 4 :]
    middle, swung = onsets[(length + 1) // 3 :], onsets[(2 * length + 1) // 3 :]
    cost, fine = np.float32(_STRAYING_COST * (length - _USUAL) ** 2), np.float32(0.7)
    for frame in range(len(bests)):
        duple = half[frame] + fine * (second[frame] + fourth[frame])
        triple = fine * (middle[frame] + swung[frame])
        out[frame] = bests[frame] + downs[frame] - cost + (duple if duple > triple else triple)


def _polished(beats: Floats, starts: Floats) -> Floats:
    """Beats on whole frames, smoothed and then drawn to the onsets around them."""
    counts = np.arange(len(beats), dtype=np.float64)
    beats[1:-1] = blurred(beats)[1:-1]
    for _ in range(2):
        places = interpolate(starts, beats, counts)
        phases, owners = places - np.floor(places), nearest(places)
        slices = (48 * phases).astype(np.int64)
        weights = _WEIGHTS[slices]
        pulls = blurred(np.bincount(owners, weights * (phases - _TARGETS[slices]), len(beats)))
        masses = blurred(np.bincount(owners, weights, len(beats))) + 0.1
        beats = interpolate(counts + pulls / masses, counts, beats)
    return beats

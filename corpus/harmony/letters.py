"""Which sections are returns of each other."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.cues import HARMONY, NOTES, RHYTHM, TUNE, VIEW_COUNT, in_degrees, likenesses
from corpus.harmony.network import ONE, Singles
from corpus.kernel import lean_kernel, subkernel

_OVERHANG = 2  # measures by which a section may stick out of the one that it is laid on
_DOUBT = ONE // 4  # in log odds; a letter too many misleads less than one too few
_LEVELS = 10  # the first of a measure's levels, which tell how full and how high it is


def across_keys(views: Singles, alike: Ints, tonics: Longs) -> Ints:
    """Measures in different keys are also compared as they stand in their keys."""
    if (tonics == tonics[0]).all():
        return alike
    moved = alike.copy()
    moved[HARMONY:] = likenesses(in_degrees(views, tonics))
    moved[NOTES] = moved[HARMONY] * alike[RHYTHM] // ONE
    return np.where(np.equal.outer(tonics, tonics), alike, np.maximum(alike, moved))


def section_means(values: Singles | Longs, bounds: Longs) -> Longs:
    means: Longs = np.add.reduceat(values, bounds[:-1]).astype(np.int64) // np.diff(bounds)[:, None]
    return means


def pair_inputs(alike: Ints, levels: Longs, bounds: Longs) -> Singles:
    """For each section and each other: how well they match, also against their best matches."""
    count, lengths = len(bounds) - 1, np.diff(bounds)
    matches = np.zeros((count, count, VIEW_COUNT), np.int64)
    _match(alike, bounds, matches)
    best, means = matches.max(axis=1), section_means(levels[:, :_LEVELS], bounds)
    shorter, longer = (each.outer(lengths, lengths)[..., None] for each in (np.minimum, np.maximum))
    parts = [
        2 * matches - ONE,
        2 * matches - best - best[:, None],
        2 * (matches - alike.sum(axis=(1, 2)) // alike[0].size),
        abs(means - means[:, None]),
        np.minimum(means, means[:, None]),
        ONE * shorter // longer,
        (ONE // 8 * shorter).clip(max=ONE),
    ]
    return np.concatenate(parts, axis=2, dtype=np.float32).reshape(count * count, -1)


@lean_kernel
def _match(alike: Ints, bounds: Longs, matches: Longs) -> None:
    """Each section slides along each longer one, to where its harmony and tune fit best."""
    for one in range(len(matches)):
        for other in range(one):
            first, second = bounds[one], bounds[other]
            length, room = bounds[one + 1] - first, bounds[other + 1] - second
            if length > room:
                first, second, length, room = second, first, room, length
            best = start = stop = lag = -1
            for shift in range(-_OVERHANG, room - length + _OVERHANG + 1):
                low, high = first + max(-shift, 0), first + min(length, room - shift)
                here = second + shift - first
                fit = _along(alike[HARMONY], low, high, here) + _along(alike[TUNE], low, high, here)
                if low < high and fit > best:
                    best, start, stop, lag = fit, low, high, here
            for view in range(len(alike)):
                match = _along(alike[view], start, stop, lag) // (stop - start)
                matches[one, other, view] = matches[other, one, view] = match


@subkernel
def _along(alike: Ints, start: int, stop: int, lag: int) -> int:
    total = 0
    for measure in range(start, stop):
        total += alike[measure, measure + lag]
    return total


def group_returns(odds: Ints, lengths: Longs) -> list[int]:
    """From the log odds that two sections are the same, their groups, numbered as they appear."""
    groups = np.arange(len(lengths))
    weights = np.outer(lengths, lengths)
    _merge((odds.reshape(weights.shape) - _DOUBT) * weights, lengths.copy(), groups)
    numbers: list[int] = np.unique(groups, return_inverse=True)[1].tolist()
    return numbers


@lean_kernel
def _merge(totals: Longs, sizes: Longs, groups: Longs) -> None:
    """The two groups with the best mean odds become one, while those are in favour."""
    while True:
        best = kept = gone = 0
        for one in range(len(groups)):
            for other in range(one):
                if groups[one] == one and groups[other] == other:
                    mean = totals[one, other] // (sizes[one] * sizes[other])
                    if mean > best:
                        best, kept, gone = mean, other, one
        if not best:
            return
        sizes[kept] += sizes[gone]
        for each in range(len(groups)):
            totals[kept, each] = totals[each, kept] = totals[kept, each] + totals[gone, each]
            if groups[each] == gone:
                groups[each] = kept

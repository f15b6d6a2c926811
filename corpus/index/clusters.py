"""Joining songs along their links.

Songs are numbered in the order of their MD5s, which breaks ties.
A cluster is named by one of its members.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.index.links import FULL_STRENGTH
from corpus.index.verdicts import FAMILY_STRENGTH, MEDLEY_STRENGTH
from corpus.kernel import lean_kernel, subkernel

_FAMILY_STRENGTH = int(FAMILY_STRENGTH * FULL_STRENGTH)
# No link counts for more than this, so a few strong links cannot join two families.
_MOST_SUPPORT = 3 * _FAMILY_STRENGTH
_SONG_BITS = 23
_SONG_MASK = (1 << _SONG_BITS) - 1


class Links(NamedTuple):
    firsts: Ints
    seconds: Ints
    strengths: Ints

    def ranked(self) -> Links:
        """The strongest first, and each pair once."""
        low = np.minimum(self.firsts, self.seconds).astype(np.int64)
        high = np.maximum(self.firsts, self.seconds)
        keys = (low << _SONG_BITS | high) << 16 | FULL_STRENGTH - self.strengths
        keys.sort()
        keys = keys[np.diff(keys >> 16, prepend=-1) != 0]
        keys = (keys & FULL_STRENGTH) << 2 * _SONG_BITS | keys >> 16
        keys.sort()
        return Links(
            (keys >> _SONG_BITS & _SONG_MASK).astype(np.int32),
            (keys & _SONG_MASK).astype(np.int32),
            (FULL_STRENGTH - (keys >> 2 * _SONG_BITS)).astype(np.int32),
        )

    def of_medleys(self) -> tuple[Ints, Ints]:
        """The pairs of which one song holds the other, among other music."""
        chosen = self.strengths == int(MEDLEY_STRENGTH * FULL_STRENGTH)
        return self.firsts[chosen], self.seconds[chosen]


def find_families(song_count: int, ranked: Links) -> Ints:
    """Each song's family. Two families merge when the mean over all their pairs is high enough."""
    degrees = sum(np.bincount(ends, minlength=song_count) for ends in ranked[:2])
    starts = np.concatenate(([0], np.cumsum(degrees)))
    neighbours = np.empty((starts[-1], 2), np.int32)
    _list_neighbours(*ranked, starts.copy(), neighbours)
    families = np.arange(song_count, dtype=np.int32)
    sizes, refused = np.ones(song_count, np.int32), np.full(song_count, -1, np.int32)
    _merge_families(*ranked, starts, neighbours, families, families.copy(), sizes, refused)
    return families


def join_up_to(clusters: Ints, firsts: Ints, seconds: Ints, limit: int, sides: Longs) -> Ints:
    """Join clusters along pairs of songs, in order, unless more than `limit` would be in one.

    Nor do clusters of different `sides` join. A cluster whose side is negative may take any.
    """
    order = np.argsort(clusters, kind="stable").astype(np.int32)
    sizes = np.bincount(clusters, minlength=len(clusters)).astype(np.int32)
    rings = np.empty_like(order)
    rings[order] = np.roll(order, -1)
    ends = np.cumsum(sizes[sizes > 0])
    rings[order[ends - 1]] = order[ends - sizes[sizes > 0]]
    joined = clusters.copy()
    _join_up_to(firsts, seconds, limit, joined, rings, sizes, sides.copy())
    return joined


@lean_kernel
def _list_neighbours(
    firsts: Ints, seconds: Ints, strengths: Ints, places: Longs, neighbours: Ints
) -> None:
    for link in range(len(firsts)):
        for song, other in ((firsts[link], seconds[link]), (seconds[link], firsts[link])):
            neighbours[places[song], 0] = other
            neighbours[places[song], 1] = min(strengths[link], _MOST_SUPPORT)
            places[song] += 1


@lean_kernel
def _merge_families(
    firsts: Ints,
    seconds: Ints,
    strengths: Ints,
    starts: Longs,
    neighbours: Ints,
    families: Ints,
    rings: Ints,
    sizes: Ints,
    refused: Ints,
) -> None:
    """`rings` leads from each song round its family. `refused` spares weighing a pair again."""
    for link in range(len(firsts)):
        if strengths[link] < _FAMILY_STRENGTH:
            break
        small, large = _by_size(families[firsts[link]], families[seconds[link]], sizes)
        if small == large or refused[small] == large:
            continue
        support, song = 0, small
        for _ in range(sizes[small]):
            for place in range(starts[song], starts[song + 1]):
                support += neighbours[place, 1] * (families[neighbours[place, 0]] == large)
            song = rings[song]
        if support >= _FAMILY_STRENGTH * sizes[small] * sizes[large]:
            _absorb(small, large, families, rings, sizes)
            refused[large] = -1
        else:
            refused[small] = large


@lean_kernel
def _join_up_to(
    firsts: Ints, seconds: Ints, limit: int, clusters: Ints, rings: Ints, sizes: Ints, sides: Longs
) -> None:
    for pair in range(len(firsts)):
        small, large = _by_size(clusters[firsts[pair]], clusters[seconds[pair]], sizes)
        agree = sides[small] == sides[large] or min(sides[small], sides[large]) < 0
        if small != large and agree and sizes[small] + sizes[large] <= limit:
            _absorb(small, large, clusters, rings, sizes)
            sides[large] = max(sides[small], sides[large])


@subkernel
def _by_size(one: int, other: int, sizes: Ints) -> tuple[int, int]:
    return (one, other) if sizes[one] <= sizes[other] else (other, one)


@subkernel
def _absorb(small: int, large: int, clusters: Ints, rings: Ints, sizes: Ints) -> None:
    song = small
    for _ in range(sizes[small]):
        clusters[song] = large
        song = rings[song]
    rings[small], rings[large] = rings[large], rings[small]
    sizes[large] += sizes[small]

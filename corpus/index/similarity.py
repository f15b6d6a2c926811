"""How alike songs are: the cosine of their weighted shingles, under the best one transposition.

Stock figures turn up in unrelated keys, whereas all that two versions share is shifted alike.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs, Words
from corpus.index.lines import OCTAVE
from corpus.index.shingles import TAG_BITS, WEIGHT_BITS
from corpus.kernel import lean_kernel, subkernel

_WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
# Added to each song's squared length, so that a few figures do not relate two very plain songs.
_PADDING = 3_000
_OWNER_BITS = 24
_OWNER_MASK = (1 << _OWNER_BITS) - 1


class ShingleSets(NamedTuple):
    """Song `n` owns `shingles[starts[n]:starts[n + 1]]`."""

    shingles: Words
    starts: Longs

    @classmethod
    def from_blobs(cls, blobs: Collection[bytes]) -> "ShingleSets":
        shingles = np.frombuffer(bytearray().join(blobs), "<u4")
        return cls(shingles, np.cumsum([0, *map(len, blobs)]) // shingles.itemsize)

    def lengths(self) -> Floats:
        lengths = np.empty(len(self.starts) - 1)
        _measure(self.shingles, self.starts, lengths)
        return lengths


class Matches(NamedTuple):
    """A row for each pair of songs and each transposition under which they are alike."""

    probes: Ints
    owners: Ints
    semitones: Ints  # 0 to 11, from the owner up to the probe
    similarities: Floats


class Postings:
    """Some songs' shingles sorted by hash, in which other songs look up theirs."""

    def __init__(self, sets: ShingleSets) -> None:
        self._lengths = sets.lengths()
        self._postings = sets.shingles.astype(np.int64)
        self._postings <<= _OWNER_BITS
        self._postings |= np.repeat(
            np.arange(len(self._lengths), dtype=np.int32), np.diff(sets.starts)
        )
        self._postings.sort()
        # Few songs get a sparse table, in which most look-ups end at once.
        bits = min(max(len(self._postings).bit_length(), 18), 24)
        self._shift = 32 - bits
        self._buckets = np.empty((1 << bits) + 1, np.int32)
        _find_buckets(self._postings, self._shift + _OWNER_BITS, self._buckets)

    def match(self, probes: ShingleSets, least: float, first_owners: Longs) -> Matches:
        """Pairs at least so alike. Probe `n` is compared with owners from `first_owners[n]` on."""
        cells = len(self._lengths) * OCTAVE
        votes, voted = np.zeros(cells, np.int64), np.empty(cells + 1, np.int32)
        ranges = np.empty((np.diff(probes.starts).max(initial=0) + 1, 3), np.int64)
        table = (self._postings, self._buckets, self._shift, self._lengths)
        asking = (*probes, probes.lengths(), first_owners)
        parts, probe = [np.empty((0, 3))], 0
        while probe < len(first_owners):
            found = np.empty((2 * cells + 4096, 3))
            probe, count = _match(*table, *asking, probe, least, ranges, votes, voted, found)
            parts.append(found[:count].copy())
        found = np.concatenate(parts)
        owners, semitones = np.divmod(found[:, 1].astype(np.int32), OCTAVE)
        return Matches(found[:, 0].astype(np.int32), owners, semitones, found[:, 2])


@lean_kernel
def _measure(shingles: Words, starts: Longs, lengths: Floats) -> None:
    for song in range(len(lengths)):
        total = _PADDING
        for shingle in shingles[starts[song] : starts[song + 1]]:
            total += _weight(shingle) * _weight(shingle)
        lengths[song] = np.sqrt(total)


@subkernel
def _weight(shingle: int) -> int:
    """3, 4, 5 or 8."""
    level = shingle & _WEIGHT_MASK
    return 3 + level + 2 * (level == _WEIGHT_MASK)


@lean_kernel
def _find_buckets(postings: Longs, shift: int, buckets: Ints) -> None:
    place = 0
    for bucket in range(len(buckets)):
        while place < len(postings) and postings[place] >> shift < bucket:
            place += 1
        buckets[bucket] = place


@lean_kernel
def _match(
    postings: Longs,
    buckets: Ints,
    shift: int,
    owner_lengths: Floats,
    shingles: Words,
    starts: Longs,
    lengths: Floats,
    first_owners: Longs,
    probe: int,
    least: float,
    ranges: Longs,
    votes: Longs,
    voted: Ints,
    found: Floats,
) -> tuple[int, int]:
    """Go on from a probe while `found` has room. Returns the next probe and the rows filled."""
    count = 0
    while probe < len(lengths) and count + len(votes) <= len(found):
        range_count = _look_up(shingles[starts[probe] : starts[probe + 1]], buckets, shift, ranges)
        voted_count = _vote(ranges[:range_count], postings, first_owners[probe], votes, voted)
        for cell in voted[:voted_count]:
            scale = lengths[probe] * owner_lengths[cell // OCTAVE]
            if votes[cell] >= least * scale:
                found[count, 0], found[count, 1], found[count, 2] = probe, cell, votes[cell] / scale
                count += 1
            votes[cell] = 0
        probe += 1
    return probe, count


@subkernel
def _look_up(shingles: Words, buckets: Ints, shift: int, ranges: Longs) -> int:
    """A loop of its own, without a branch, lets the processor wait for many buckets at once."""
    count = 0
    for shingle in shingles:
        start, stop = buckets[shingle >> shift], buckets[(shingle >> shift) + 1]
        ranges[count, 0], ranges[count, 1], ranges[count, 2] = shingle, start, stop
        count += start < stop
    return count


@subkernel
def _vote(ranges: Longs, postings: Longs, first_owner: int, votes: Longs, voted: Ints) -> int:
    """Add each shared shingle to the cell of its owner and transposition, and list those cells."""
    count = 0
    for row in range(len(ranges)):
        shingle = ranges[row, 0]
        for posting in postings[ranges[row, 1] : ranges[row, 2]]:
            other, owner = posting >> _OWNER_BITS, posting & _OWNER_MASK
            if (other ^ shingle) >> TAG_BITS == 0 and owner >= first_owner:
                semitones = (shingle >> WEIGHT_BITS) - (other >> WEIGHT_BITS)
                cell = owner * OCTAVE + semitones + OCTAVE * (semitones < 0)
                voted[count] = cell
                count += votes[cell] == 0
                votes[cell] += _weight(shingle) * _weight(other)
    return count

"""How alike songs are: the cosine of their weighted shingles, under the best one transposition.

Stock figures turn up in unrelated keys, whereas all that two versions share is shifted alike.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bytes, Floats, Ints, Longs, Words
from corpus.index.lines import OCTAVE
from corpus.index.shingles import TAG_BITS, WEIGHT_BITS
from corpus.kernel import lean_kernel, subkernel

_WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
# Added to each song's squared length, so that a few figures do not relate two very plain songs.
_PADDING = 3_000
_SHORTEST = _PADDING**0.5
_BUCKET_BITS = 22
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
        # A bit for each hash. With few songs, hashes share bits, so that all stay in the cache.
        size = min(16 << len(self._postings).bit_length(), 1 << 32 - TAG_BITS - 3)
        self._present = np.zeros(size, np.uint8)
        self._buckets = np.empty((1 << _BUCKET_BITS) + 1, np.int32)
        _find_buckets(self._postings, self._present, self._buckets)

    def match(self, probes: ShingleSets, least: float, first_owners: Longs) -> Matches:
        """Pairs at least so alike. Probe `n` is compared with owners from `first_owners[n]` on."""
        cells = len(self._lengths) * OCTAVE
        votes, voted = np.zeros(cells, np.int64), np.empty(cells + 1, np.int32)
        ranges = np.empty((np.diff(probes.starts).max(initial=0) + 1, 3), np.int64)
        table = (self._postings, self._present, self._buckets, self._lengths)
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
def _find_buckets(postings: Longs, present: Bytes, buckets: Ints) -> None:
    place = 0
    for bucket in range(len(buckets)):
        while place < len(postings) and postings[place] >> _OWNER_BITS + 32 - _BUCKET_BITS < bucket:
            digest = postings[place] >> _OWNER_BITS + TAG_BITS
            present[digest >> 3 & len(present) - 1] |= 1 << (digest & 7)
            place += 1
        buckets[bucket] = place


@lean_kernel
def _match(
    postings: Longs,
    present: Bytes,
    buckets: Ints,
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
        own = shingles[starts[probe] : starts[probe + 1]]
        range_count = _look_up(own, postings, present, buckets, ranges)
        # Each probe's votes start above all earlier ones, so that none have to be cleared.
        zero = probe << 32
        enough = zero + max(int(least * lengths[probe] * _SHORTEST), 1)
        first = first_owners[probe]
        voted_count = _vote(ranges[:range_count], postings, first, zero, enough, votes, voted)
        for cell in voted[:voted_count]:
            similarity = (votes[cell] - zero) / (lengths[probe] * owner_lengths[cell // OCTAVE])
            found[count, 0], found[count, 1], found[count, 2] = probe, cell, similarity
            count += similarity >= least
        probe += 1
    return probe, count


@subkernel
def _look_up(shingles: Words, postings: Longs, present: Bytes, buckets: Ints, ranges: Longs) -> int:
    """List each shingle that may have postings, with a range that holds them.

    Short loops without branches let the processor wait for many places in memory at once.
    """
    for row in range(len(shingles)):
        digest = shingles[row] >> TAG_BITS
        ranges[row, 1] = present[digest >> 3 & len(present) - 1] >> (digest & 7) & 1
    count = 0
    for row in range(len(shingles)):
        ranges[count, 0] = shingles[row]
        count += ranges[row, 1]
    for row in range(count):
        bucket = ranges[row, 0] >> 32 - _BUCKET_BITS
        ranges[row, 1], ranges[row, 2] = buckets[bucket], buckets[bucket + 1]
    for row in range(count):
        first = postings[min(ranges[row, 1], len(postings) - 1)] >> _OWNER_BITS
        last = postings[max(ranges[row, 2] - 1, 0)] >> _OWNER_BITS
        ranges[row, 1] += first >> TAG_BITS != ranges[row, 0] >> TAG_BITS
        ranges[row, 2] -= last >> TAG_BITS != ranges[row, 0] >> TAG_BITS
    return count


@subkernel
def _vote(
    ranges: Longs,
    postings: Longs,
    first_owner: int,
    zero: int,
    enough: int,
    votes: Longs,
    voted: Ints,
) -> int:
    """Add shared shingles to the cells of their owners and transpositions. List the full cells."""
    count = 0
    for row in range(len(ranges)):
        shingle = ranges[row, 0]
        for posting in postings[ranges[row, 1] : max(ranges[row, 2], 0)]:
            other, owner = posting >> _OWNER_BITS, posting & _OWNER_MASK
            if (other ^ shingle) >> TAG_BITS == 0 and owner >= first_owner:
                semitones = (shingle >> WEIGHT_BITS) - (other >> WEIGHT_BITS)
                cell = owner * OCTAVE + semitones + OCTAVE * (semitones < 0)
                before = max(votes[cell], zero)
                votes[cell] = after = before + _weight(shingle) * _weight(other)
                if after >= enough > before:
                    voted[count] = cell
                    count += 1
    return count

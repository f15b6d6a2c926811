"""How alike songs are: the cosine of their weighted shingles, under the best one transposition.

Stock figures turn up in unrelated keys, whereas all that two versions share is shifted alike.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bytes, Floats, Ints, Longs, Words
from corpus.index.lines import OCTAVE
from corpus.index.shingles import TAG_BITS, WEIGHT_BITS, shingle_bytes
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
    def from_blobs(cls, blobs: Collection[bytes]) -> ShingleSets:
        parts = [*map(shingle_bytes, blobs)]
        shingles = np.frombuffer(bytearray().join(parts), "<u4")
        return cls(shingles, np.cumsum([0, *map(len, parts)]) // shingles.itemsize)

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


class _Table(NamedTuple):
    """The owners' shingles."""

    postings: Longs  # each a shingle with its owner below it, sorted
    present: Bytes  # a bit for each hash
    buckets: Ints  # where the postings with each value of the leading bits start
    lengths: Floats  # per owner


class _Probes(NamedTuple):
    sets: ShingleSets
    lengths: Floats
    first_owners: Longs


class _Lookups(NamedTuple):
    """A row for each shingle of one probe that may have postings, with a range that holds them."""

    shingles: Longs
    starts: Longs
    stops: Longs


class _Ballot(NamedTuple):
    """A box for each owner and transposition."""

    votes: Longs
    full_boxes: Ints  # those in which one probe has enough votes to be worth a look


class Postings:
    """Some songs' shingles sorted by hash, in which other songs look up theirs."""

    def __init__(self, sets: ShingleSets) -> None:
        lengths = sets.lengths()
        postings = sets.shingles.astype(np.int64)
        postings <<= _OWNER_BITS
        postings |= np.repeat(np.arange(len(lengths), dtype=np.int32), np.diff(sets.starts))
        postings.sort()
        # With few songs, hashes share bits, so that all stay in the cache.
        size = min(16 << len(postings).bit_length(), 1 << 32 - TAG_BITS - 3)
        present, buckets = np.zeros(size, np.uint8), np.empty((1 << _BUCKET_BITS) + 1, np.int32)
        _find_buckets(postings, present, buckets)
        self._table = _Table(postings, present, buckets, lengths)

    def match(self, sets: ShingleSets, least: float, first_owners: Longs) -> Matches:
        """Pairs at least so alike. Probe `n` is compared with owners from `first_owners[n]` on."""
        probes = _Probes(sets, sets.lengths(), first_owners)
        boxes = len(self._table.lengths) * OCTAVE
        ballot = _Ballot(np.zeros(boxes, np.int64), np.empty(boxes + 1, np.int32))
        lookups = _Lookups(*np.empty((3, np.diff(sets.starts).max(initial=0) + 1), np.int64))
        parts, probe = [_room_for(0)], 0
        while probe < len(first_owners):
            found = _room_for(2 * boxes + 4096)
            probe, count = _match(self._table, probes, probe, least, lookups, ballot, found)
            parts.append(Matches._make(column[:count].copy() for column in found))
        return Matches._make(map(np.concatenate, zip(*parts, strict=True)))


def _room_for(rows: int) -> Matches:
    probes, owners, semitones = np.empty((3, rows), np.int32)
    return Matches(probes, owners, semitones, np.empty(rows))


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
    table: _Table,
    probes: _Probes,
    probe: int,
    least: float,
    lookups: _Lookups,
    ballot: _Ballot,
    found: Matches,
) -> tuple[int, int]:
    """Go on from a probe while `found` has room. Returns the next probe and the rows filled."""
    count, sets = 0, probes.sets
    while probe < len(probes.lengths) and count + len(ballot.votes) <= len(found.probes):
        own, length = (
            sets.shingles[sets.starts[probe] : sets.starts[probe + 1]],
            probes.lengths[probe],
        )
        size = _look_up(table, own, lookups)
        # Each probe's votes start above all earlier ones, so that none have to be cleared.
        zero = probe << 32
        enough = zero + max(int(least * length * _SHORTEST), 1)
        full = _vote(table, lookups, size, probes.first_owners[probe], zero, enough, ballot)
        for box in ballot.full_boxes[:full]:
            owner = box // OCTAVE
            similarity = (ballot.votes[box] - zero) / (length * table.lengths[owner])
            if similarity >= least:
                found.probes[count], found.owners[count] = probe, owner
                found.semitones[count], found.similarities[count] = box % OCTAVE, similarity
                count += 1
        probe += 1
    return probe, count


@subkernel
def _look_up(table: _Table, shingles: Words, lookups: _Lookups) -> int:
    """Fill `lookups`, and count its rows.

    Short loops without branches let the processor wait for many places in memory at once.
    """
    postings, present, is_present = table.postings, table.present, lookups.starts
    for row in range(len(shingles)):
        digest = shingles[row] >> TAG_BITS
        is_present[row] = present[digest >> 3 & len(present) - 1] >> (digest & 7) & 1
    count = 0
    for row in range(len(shingles)):
        lookups.shingles[count] = shingles[row]
        count += is_present[row]
    for row in range(count):
        bucket = lookups.shingles[row] >> 32 - _BUCKET_BITS
        lookups.starts[row], lookups.stops[row] = table.buckets[bucket], table.buckets[bucket + 1]
    for row in range(count):
        digest = lookups.shingles[row] >> TAG_BITS
        first = postings[min(lookups.starts[row], len(postings) - 1)] >> _OWNER_BITS
        last = postings[max(lookups.stops[row] - 1, 0)] >> _OWNER_BITS
        lookups.starts[row] += first >> TAG_BITS != digest
        lookups.stops[row] -= last >> TAG_BITS != digest
    return count


@subkernel
def _vote(
    table: _Table,
    lookups: _Lookups,
    size: int,
    first_owner: int,
    zero: int,
    enough: int,
    ballot: _Ballot,
) -> int:
    """Add the weight of each shared shingle to its box. List the full boxes, and count those."""
    count = 0
    for row in range(size):
        shingle = lookups.shingles[row]
        for posting in table.postings[lookups.starts[row] : max(lookups.stops[row], 0)]:
            other, owner = posting >> _OWNER_BITS, posting & _OWNER_MASK
            if (other ^ shingle) >> TAG_BITS == 0 and owner >= first_owner:
                semitones = (shingle >> WEIGHT_BITS) - (other >> WEIGHT_BITS)
                box = owner * OCTAVE + semitones + OCTAVE * (semitones < 0)
                before = max(ballot.votes[box], zero)
                ballot.votes[box] = after = before + _weight(shingle) * _weight(other)
                if after >= enough > before:
                    ballot.full_boxes[count] = box
                    count += 1
    return count

"""Postings: which songs use a pattern, bag, rhythm, progression or groove, and how.

A posting is one integer, with the song in its highest bits, then the role, then the count of cells.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Text, cast, func, select

from corpus.arrays import Longs, Strings

# What is counted, in the order of `schema.reuse_counts`.
PATTERNS, BAGS, RHYTHMS, PROGRESSIONS, GROOVES = range(5)

BITS, ROLE_SHIFT, SONG_SHIFT = 48, 20, 23
MAX_SONG_ID = (1 << BITS - SONG_SHIFT) - 1
_BYTES = BITS // 8
# A posting shares its integer with the rank of its key among so many at most.
KEYS_AT_ONCE = 4_096

# A key with one of its postings. Its size is its number of notes, pitches, onsets or roots.
USE = np.dtype([("key", "<i8"), ("posting", "<i8"), ("size", "<u2"), ("kind", "u1")])
Uses = np.ndarray
LARGEST_SIZE = 2**15 - 1  # larger sizes are stored as this


class Counts(NamedTuple):
    """Per key that has postings."""

    ranks: Longs
    starts: Longs  # of its postings
    roles: Longs  # a bit for each
    cell_count: Longs
    song_count: Longs
    family_count: Longs
    first_song_id: Longs


def songs_of(postings: Longs) -> Longs:
    return postings >> SONG_SHIFT & MAX_SONG_ID


def roles_of(postings: Longs) -> Longs:
    return postings >> ROLE_SHIFT & 7


def cells_of(postings: Longs) -> Longs:
    return postings & (1 << ROLE_SHIFT) - 1


def unpack(blobs: Sequence[bytes], ranks: Longs) -> Longs:
    """The blobs' postings, each with its blob's rank above it."""
    data = b"".join([*blobs, bytes(8)])
    sizes = np.fromiter(map(len, blobs), np.int64, len(blobs)) // _BYTES
    overlapping = np.ndarray((sizes.sum(),), "<i8", data, strides=(_BYTES,))
    ranked: Longs = overlapping & (1 << BITS) - 1 | np.repeat(ranks << BITS, sizes)
    return ranked


def pack(postings: Longs, starts: Longs) -> Strings:
    """A blob from each start up to the next."""
    low_bytes = np.ndarray((len(postings),), f"V{_BYTES}", postings.astype("<i8"), strides=(8,))
    data = np.frombuffer(low_bytes.tobytes(), np.uint8)
    return Strings(data, np.append(starts, len(postings)) * _BYTES)


def run_starts(ordered: Longs) -> Longs:
    """Where each run of equal values begins."""
    is_start = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def join_uses(parts: Sequence[Uses]) -> Uses:
    return np.frombuffer(b"".join(part.tobytes() for part in parts), USE)  # np.concatenate is slow


def ranked_slices(uses: Uses) -> Iterator[tuple[Longs, Longs, Longs]]:
    """Some rising keys at a time, their sizes, and their postings with each key's rank above."""
    uses = uses.take(np.argsort(np.ascontiguousarray(uses["key"])))
    starts = run_starts(uses["key"])
    bounds = np.append(starts, len(uses))
    for first in range(0, len(starts), KEYS_AT_ONCE):
        edges = bounds[first : first + KEYS_AT_ONCE + 1]
        ranks = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        heads = uses.take(edges[:-1])
        ranked = ranks << BITS | uses["posting"][edges[0] : edges[-1]]
        yield heads["key"].astype(np.int64), heads["size"].astype(np.int64), ranked


def count(ranked: Longs, families: Longs) -> Counts:
    """Count sorted, distinct postings by the ranks above them."""
    starts = run_starts(ranked >> BITS)
    ranks = ranked[starts] >> BITS
    by_song = ranked[run_starts(ranked >> SONG_SHIFT)]
    by_family = np.sort(by_song >> BITS << BITS | families[songs_of(by_song)])
    by_family = by_family[run_starts(by_family)]
    return Counts(
        ranks,
        starts,
        roles=np.bitwise_or.reduceat(1 << roles_of(ranked), starts),
        cell_count=np.add.reduceat(cells_of(ranked), starts),
        song_count=np.bincount(by_song >> BITS)[ranks],
        family_count=np.bincount(by_family >> BITS)[ranks],
        first_song_id=songs_of(ranked[starts]),
    )


def of_known_songs(postings: Longs, families: Longs) -> Longs:
    return postings[families.take(songs_of(postings), mode="clip") >= 0]


def family_table(
    connection: Connection,
    song_id: ColumnElement[int],
    family_id: ColumnElement[int],
    *conditions: ColumnElement[bool],
) -> Longs:
    """Families by song id, with -1 for other songs and at the end."""
    # One long text is three times as quick to fetch as a row per song.
    pairs = func.aggregate_strings(cast(song_id, Text) + " " + cast(family_id, Text), " ")
    numbers = np.fromstring(
        connection.scalar(select(pairs).where(*conditions)) or "", np.int64, sep=" "
    )
    families = np.full(numbers[::2].max(initial=0) + 2, -1)
    families[numbers[::2]] = numbers[1::2]
    return families

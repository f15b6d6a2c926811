"""Contours: a song's lines in a form that is the same in every key and tempo, and quick to scan.

A contour has a byte for each plain note. It holds the interval from the note before, within an
octave, how often that note was struck, and how its length compares with the one before it.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Bytes, Ints, Longs
from corpus.index.lines import OCTAVE, TopLines, plain_rows, song_lines
from corpus.index.model import EncodedSong
from corpus.kernel import kernel, subkernel, wrapping
from corpus.kernel.arrays import fill, zeros
from corpus.score.model import MELODY
from corpus.store.bulk import Columns
from corpus.store.schema import song_contours

WINDOW = 16  # the most steps that are compared at once
INTERVAL = 0x0F
# By interval, roughly the bits that it tells. Steps are common, and so say little.
INTERVAL_POINTS = np.array([4, 5, 4, 5, 6, 5, 7, 5, 6, 5, 4, 5])

_STRIKES, _RHYTHM = 0x30, 0xC0
_POINTS_FOR_STRIKES = _POINTS_FOR_RHYTHM = 2
_FOR_AN_EXTRA_NOTE, _FOR_A_WRONG_INTERVAL = 3, 6  # points lost
_END_OF_MELODY = 0xF0  # no code of a note
_BLOCK, _OVERLAP = 4_096, 2 * WINDOW
_BASE = 0x9E3779B1
_BASE_TO_THE_WINDOW = pow(_BASE, WINDOW, 2**32)


class Window(NamedTuple):
    """Some steps of a query."""

    codes: Bytes
    has_rhythm: bool


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    blobs = [pack(song.score.roles, song.once(song_lines)) for song in batch]
    return {song_contours: {"song_id": [song.id for song in batch], "contours": blobs}}


def pack(roles: Ints, lines: TopLines) -> bytes:
    """The melody's contour and then the others', without what has been heard before."""
    plain = plain_rows(lines)
    codes, is_melody = contour(lines, plain), roles[lines.channels[plain]] == MELODY
    end = np.array([_END_OF_MELODY], np.uint8)
    return abridged(np.concatenate((codes[is_melody], end, codes[~is_melody]))).tobytes()


def contour(lines: TopLines, plain: Ints) -> Bytes:
    return _contour(*lines, plain)


def abridged(codes: Bytes) -> Bytes:
    """Without repeats, but still with every window of the contour."""
    return _abridged(codes, np.full(2 << len(codes).bit_length(), -1))


def points_by_place(codes: Bytes, window: Window) -> Bytes:
    """How well some of the window agrees with the contour, up to each of its places."""
    return _scan(np.concatenate((np.zeros(2, np.uint8), codes)), *window)[2:]


def best_points(contours: Collection[bytes], windows: Collection[Window]) -> Longs:
    """For each packed contour, twice each window's best points, and one more if in the melody."""
    codes = np.frombuffer(bytearray().join(contours), np.uint8)
    starts = np.cumsum([0, *map(len, contours)])[:-1]
    borders = np.column_stack((starts, np.flatnonzero(codes == _END_OF_MELODY))).ravel()
    totals = np.zeros(len(contours), np.int64)
    for window in windows:
        best = np.maximum.reduceat(points_by_place(codes, window), borders).astype(np.int64)
        totals += np.maximum(2 * best[::2] + 1, 2 * best[1::2])
    return totals


@kernel
def _contour(channels: Ints, times: Ints, pitches: Ints, plain: Ints) -> Bytes:
    codes, last_gap = zeros(len(plain), np.uint8), 0
    for note in range(1, len(plain)):
        row, before = plain[note], plain[note - 1]
        gap = (times[row] - times[before]) * (channels[row] == channels[before])
        if gap:
            # Shorter, about the same, longer or much longer.
            rhythm = (5 * gap > 4 * last_gap) + (4 * gap >= 5 * last_gap) + (2 * gap > 5 * last_gap)
            interval = (pitches[row] - pitches[before]) % OCTAVE
            codes[note] = rhythm << 6 | min(row - before - 1, 3) << 4 | interval
        last_gap = gap
    return codes


@kernel
def _abridged(codes: Bytes, seen: Longs) -> Bytes:
    """`seen` is a hash table of the windows so far."""
    kept = np.empty(len(codes), np.uint8)
    count = copied = digest = 0
    for place in range(len(codes)):
        leaving = codes[place - WINDOW] if place >= WINDOW else 0
        change = codes[place] - leaving * _BASE_TO_THE_WINDOW
        digest = wrapping.plus(wrapping.times(digest, _BASE), change) & 0xFFFFFFFF
        slot = (wrapping.times(digest, _BASE) & 0xFFFFFFFF) * len(seen) >> 32
        while seen[slot] >= 0 and seen[slot] != digest:
            slot = slot + 1 & len(seen) - 1
        if seen[slot] != digest or place < WINDOW:
            seen[slot] = digest
            for source in range(max(copied, place + 1 - WINDOW), place + 1):
                kept[count] = codes[source]
                count += 1
            copied = place + 1
    return kept[:count]


@kernel
def _scan(codes: Bytes, window: Bytes, has_rhythm: bool) -> Bytes:
    """A local alignment, in blocks that stay in the cache. The first two places get no points."""
    best, table = zeros(len(codes), np.uint8), np.empty((4, _BLOCK + _OVERLAP), np.uint8)
    for start in range(0, len(codes), _BLOCK):
        first = max(start - _OVERLAP, 0)
        block, leaps = codes[first : start + _BLOCK], table[3]
        fill(table, 0)
        for place in range(1, len(block)):
            leap = np.uint8((block[place - 1] & INTERVAL) + (block[place] & INTERVAL))
            leaps[place] = min(leap, np.uint8(leap - OCTAVE))
        for step in range(len(window)):
            paths = table[(step + 1) % 3], table[(step + 2) % 3], table[step % 3][2:]
            leap = ((window[step] & INTERVAL) + (window[max(step - 1, 0)] & INTERVAL)) % OCTAVE
            asked = window[step], leap if step else OCTAVE, _RHYTHM * has_rhythm
            _advance(block[2:], leaps[2:], *asked, *paths, best[first + 2 :])
    return best


@subkernel
def _advance(
    codes: Bytes,
    leaps: Bytes,
    code: int,
    leap: int,
    rhythm_bits: int,
    older: Bytes,
    old: Bytes,
    new: Bytes,
    best: Bytes,
) -> None:
    """By one step of the window. A leap is two intervals. This compiles to vector instructions."""
    # Those need each value cast back to a byte at once, and nothing read under a condition.
    byte, nothing, loss = np.uint8, np.uint8(0), np.uint8(_FOR_A_WRONG_INTERVAL)
    interval, two_intervals = byte(code & INTERVAL), byte(leap)
    points = byte(INTERVAL_POINTS[interval])
    fewer = byte(points - _FOR_AN_EXTRA_NOTE)
    for place in range(len(codes)):
        step, two_steps = byte(codes[place] & INTERVAL), leaps[place]
        unlike, before = byte(codes[place] ^ code), old[place + 1]
        same = byte(before + points)
        same = byte(same + _POINTS_FOR_RHYTHM) if byte(unlike & rhythm_bits) == 0 else same
        same = byte(same + _POINTS_FOR_STRIKES) if unlike & _STRIKES == 0 else same
        wrong, added = byte(max(before, loss) - loss), byte(old[place] + fewer)
        missing, changed = byte(older[place + 1] + fewer), byte(older[place] + fewer)
        path = same if step == interval else wrong
        path = max(path, added if two_steps == interval else nothing)
        path = max(path, missing if step == two_intervals else nothing)
        path = max(path, changed if two_steps == two_intervals else nothing)
        new[place] = path = path if step else nothing  # a line starts
        best[place] = max(best[place], path)

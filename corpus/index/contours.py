"""Contours: a song's lines in a form that is the same in every key, and quick to scan.

A contour has a byte for each note. It holds the interval from the note before, within an octave,
and the class of the time between them.
"""

from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Bytes, Ints, Longs
from corpus.index.lines import OCTAVE, TopLines, song_lines
from corpus.index.model import EncodedSong
from corpus.kernel import kernel, lean_kernel, wrapping
from corpus.store.bulk import Columns
from corpus.store.schema import song_contours

WINDOW = 24  # the most steps that are compared at once
POINTS_PER_STEP = 3  # two for the interval and one for the time

_INTERVAL, _GAP = 0x0F, 0xF0
_LINE_START = 0xFF
# The longest gap of each class, in steps. Borders lie between the common note values.
_GAP_BORDERS = (4, 7, 9, 14, 20, 27, 33, 41, 53, 65, 83, 107, 155, 215)
_GAP_CLASSES = np.searchsorted(_GAP_BORDERS, np.arange(_GAP_BORDERS[-1] + 2)).astype(np.uint8)
_BASE = 0x9E3779B1
_BASE_TO_THE_WINDOW = pow(_BASE, WINDOW, 2**32)


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    blobs = [abridged(contour(song.once(song_lines))).tobytes() for song in batch]
    return {song_contours: {"song_id": [song.id for song in batch], "contours": blobs}}


def contour(lines: TopLines) -> Bytes:
    return _contour(*lines, _GAP_CLASSES)


def abridged(codes: Bytes) -> Bytes:
    """Without repeats, but still with every window of the contour."""
    return _abridged(codes, np.full(2 << len(codes).bit_length(), -1))


def points_by_place(codes: Bytes, window: Bytes) -> Bytes:
    """How well the window agrees with the contour, for each place where it could start."""
    points = np.zeros(max(len(codes) - len(window) + 1, 0), np.uint8)
    _add_points(codes, window, points)
    return points


def best_points(contours: Collection[bytes], windows: Collection[Bytes]) -> Longs:
    """For each contour, the points of each window at its best place, added up."""
    codes = np.frombuffer(bytearray().join([*contours, bytes(WINDOW)]), np.uint8)
    sizes = np.array([*map(len, contours)])
    totals = np.zeros(len(sizes), np.int64)
    for window in windows:
        best = np.maximum.reduceat(points_by_place(codes, window), np.cumsum(sizes) - sizes)
        totals += best * (sizes > 0)
    return totals


@kernel
def _contour(channels: Ints, times: Ints, pitches: Ints, gap_classes: Bytes) -> Bytes:
    codes = np.empty(len(times), np.uint8)
    for note in range(len(times)):
        if note == 0 or channels[note] != channels[note - 1]:
            codes[note] = _LINE_START
        else:
            gap = gap_classes[min(times[note] - times[note - 1], len(gap_classes) - 1)]
            codes[note] = gap << 4 | (pitches[note] - pitches[note - 1]) % OCTAVE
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


@lean_kernel
def _add_points(codes: Bytes, window: Bytes, points: Bytes) -> None:
    """In blocks that stay in the cache, with an inner loop that compiles to vector instructions."""
    for start in range(0, len(points), 8_192):
        block = points[start : start + 8_192]
        for step in range(len(window)):
            code, shifted = window[step], codes[start + step :]
            for place in range(len(block)):
                unlike = np.uint8(shifted[place] ^ code)
                block[place] += 2 * (unlike & _INTERVAL == 0) + (unlike & _GAP == 0)

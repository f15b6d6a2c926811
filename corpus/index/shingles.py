"""Shingles: hashes of short stretches of a song's lines, which its other versions tend to share.

A shingle is 32 bits: a hash that is the same in every key, the pitch class that the stretch starts
on, and a weight. The weight follows from the song alone, and not from how common the stretch is in
the corpus. So two songs are equally alike in any corpus, and a hit's versions do not make it stock.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sqlalchemy import Table

from corpus.arrays import Bytes, Ints, Longs, Words
from corpus.index.lines import OCTAVE, TopLines, plain_rows, song_lines
from corpus.index.model import EncodedSong
from corpus.index.sketches import Sketch, sketch
from corpus.kernel import kernel, subkernel, wrapping
from corpus.score.model import DRUMS, MELODY, STEPS_PER_QUARTER, Score
from corpus.store.bulk import Columns
from corpus.store.schema import song_shingles

WEIGHT_BITS = 2
TAG_BITS = WEIGHT_BITS + 4

# Scales, arpeggios and boogie basses, by the leading bits of their hashes. They would bring most
# of the false matches and most of the work. benchmarks/fitting/stock.py writes the file.
STOCK_FILE = Path(__file__).with_name("stock.npz")
STOCK_BITS = 20

_TIMED_STEPS = 4  # intervals with their rhythm
_UNTIMED_STEPS = 7  # intervals alone, which survive freer phrasing
_FINEST = STEPS_PER_QUARTER // 8
_LEAST_UNITS = 7  # a stretch's rhythm is in the longest note value of which it spans so many
_LONGEST_GAP = 15  # of those units
_RUN = STEPS_PER_QUARTER // 2  # notes that follow sooner than this are a run
_MULTIPLIER = 0x2545F4914F6CDD1D
# The whole song is hashed too, so that copies find each other however little melody they have.
_WHOLE_SONG_SHINGLES = 4

# Points for how well a stretch tells songs apart. Each is worth a fifth more weight.
_POINTS_BY_PITCH_CLASSES = np.array([0, 0, 0, 2, 3, 4, 6, 6, 6])
_POINTS_BY_NOTE_VALUES = np.array([0, 0, 1, 3, 3, 3, 3, 3])
_POINTS_IF_TIMED = 3
_POINTS_IF_MELODY = 2
_POINTS_UNLESS_A_RUN = 4
_POINTS_IF_IN_ONE_KEY = 4  # accompaniments move their figures from chord to chord
_LEAST_POINTS = 12
_POINTS_PER_WEIGHT = 2
_POINT_BITS = 8
_HEAVIEST = (1 << WEIGHT_BITS) - 1


@cache
def stock_figures() -> Bytes:
    """A bit for each, highest first, so that all stay in the processor's cache."""
    with np.load(STOCK_FILE) as file:
        return np.array(file["bits"])


def rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    blobs = [pack(song.score, song.once(song_lines)) for song in batch]
    return {song_shingles: {"song_id": [song.id for song in batch], "shingles": blobs}}


def pack(score: Score, lines: TopLines) -> bytes:
    """All that songs are compared by: the number of shingles, the shingles, and the sketch."""
    shingles = shingle_set(score, lines, stock_figures())
    return np.append(len(shingles), shingles).astype("<u4").tobytes() + sketch(score, lines).pack()


def shingle_bytes(blob: bytes) -> bytes:
    return blob[4 : 4 + 4 * int.from_bytes(blob[:4], "little")]


def stored_sketch(blob: bytes) -> Sketch:
    return Sketch.unpack(blob[4 + len(shingle_bytes(blob)) :])


def shingle_set(score: Score, lines: TopLines, stock: Bytes) -> Words:
    """Sorted, with each stretch once in each key. Stock and very plain ones are left out."""
    stretches = _stretches(score.roles, *lines, plain_rows(lines))[0]
    stretches.sort()
    whole = _whole_song(score.roles, score.cell_starts, score.steps, score.pitches)
    return np.sort(np.concatenate((_weigh(stretches, stock), whole)))


def placed_shingles(score: Score, lines: TopLines) -> tuple[Words, Ints]:
    """Each occurrence of the song's shingles, weightless, and the row of `lines` that starts it."""
    stretches, rows = _stretches(score.roles, *lines, plain_rows(lines))
    kept = np.append(_weigh(np.sort(stretches), stock_figures()) >> WEIGHT_BITS, 1 << 32)
    keys = stretches >> _POINT_BITS + WEIGHT_BITS
    is_kept = kept[np.searchsorted(kept, keys)] == keys
    return (keys[is_kept] << WEIGHT_BITS).astype(np.uint32), rows[is_kept]


def rows_with(score: Score, lines: TopLines, shingles: Words, semitones: int) -> Ints:
    """The rows of `lines` at which one of the shingles starts, when transposed up."""
    stretches, rows = _stretches(score.roles, *lines, plain_rows(lines))
    classes = ((shingles >> WEIGHT_BITS & 15) + semitones) % OCTAVE
    wanted = shingles >> TAG_BITS << 4 | classes
    return rows[np.isin(stretches >> _POINT_BITS + WEIGHT_BITS, wanted)]


@kernel
def _stretches(
    roles: Ints, channels: Ints, times: Ints, pitches: Ints, rows: Ints
) -> tuple[Longs, Ints]:
    """Each stretch, as a weightless shingle followed by its points, and the row it starts at."""
    stretches, starts = np.empty(2 * len(rows), np.int64), np.empty(2 * len(rows), np.int32)
    classes, onsets = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    count = start = 0
    while start < len(rows):
        channel, stop = channels[rows[start]], start
        while stop < len(rows) and channels[rows[stop]] == channel:
            classes[stop], onsets[stop] = pitches[rows[stop]] % OCTAVE, times[rows[stop]]
            stop += 1
        for_role = _POINTS_IF_MELODY * (roles[channel] == MELODY)
        line = classes[start:stop], onsets[start:stop], rows[start:stop]
        count += _line_stretches(*line, _TIMED_STEPS, for_role, stretches[count:], starts[count:])
        count += _line_stretches(*line, _UNTIMED_STEPS, for_role, stretches[count:], starts[count:])
        start = stop
    return stretches[:count], starts[:count]


@subkernel
def _line_stretches(
    classes: Ints,
    times: Ints,
    rows: Ints,
    steps: int,
    for_role: int,
    stretches: Longs,
    starts: Ints,
) -> int:
    """Those of so many steps."""
    is_timed, count = steps == _TIMED_STEPS, max(len(classes) - steps, 0)
    for first in range(count):
        span, doublings = times[first + steps] - times[first], 0
        for doubling in range(1, 9):
            doublings += span * _TIMED_STEPS >= (steps * _LEAST_UNITS * _FINEST) << doubling
        digest, classes_seen, gaps_seen = steps, 1 << classes[first], 0
        class_count, gap_count, before = 1, 0, _in_units(times[first], doublings)
        for step in range(1, steps + 1):
            pitch_class, onset = classes[first + step], _in_units(times[first + step], doublings)
            interval, gap = (
                pitch_class - classes[first + step - 1],
                min(onset - before, _LONGEST_GAP),
            )
            digest = digest << 8 | gap * is_timed << 4 | interval + OCTAVE * (interval < 0)
            class_count += ~classes_seen >> pitch_class & 1
            gap_count += ~gaps_seen >> gap & 1
            classes_seen |= 1 << pitch_class
            gaps_seen |= 1 << gap
            before = onset
        points = _POINTS_BY_PITCH_CLASSES[class_count] + _POINTS_BY_NOTE_VALUES[gap_count]
        points += for_role + _POINTS_IF_TIMED * is_timed
        points += _POINTS_UNLESS_A_RUN * (span >= steps * _RUN - _FINEST)
        stretches[first] = (_hash(digest) | classes[first] << WEIGHT_BITS) << _POINT_BITS | points
        starts[first] = rows[first]
    return count


@subkernel
def _in_units(time: int, doublings: int) -> int:
    """To the nearest unit, which is the finest one doubled so many times."""
    return (time + ((_FINEST << doublings) - 1 >> 1)) // _FINEST >> doublings


@kernel
def _weigh(stretches: Longs, stock: Bytes) -> Words:
    """Shingles from sorted stretches. A stretch counts at its best occurrence in each key."""
    shingles = np.empty(len(stretches), np.uint32)
    count = start = 0
    while start < len(stretches):
        stop = start + 1
        while (
            stop < len(stretches)
            and (stretches[stop] ^ stretches[start]) >> _POINT_BITS + TAG_BITS == 0
        ):
            stop += 1
        in_one_key = (stretches[start] ^ stretches[stop - 1]) >> _POINT_BITS == 0
        for place in range(start, stop):
            shingle, points = divmod(stretches[place], 1 << _POINT_BITS)
            points += _POINTS_IF_IN_ONE_KEY * in_one_key - _LEAST_POINTS
            is_best = place + 1 == stop or stretches[place + 1] >> _POINT_BITS != shingle
            figure = shingle >> 32 - STOCK_BITS
            is_stock = stock[figure >> 3] << (figure & 7) & 0x80
            shingles[count] = shingle | min(points // _POINTS_PER_WEIGHT, _HEAVIEST)
            count += is_best & (points >= 0) & (is_stock == 0)
        start = stop
    return shingles[:count]


@kernel
def _whole_song(roles: Ints, cell_starts: Ints, steps: Ints, pitches: Ints) -> Words:
    digest, anchor, has_kit = 0, -1, roles[0] == DRUMS
    for cell in range(len(cell_starts) - 1):
        start, stop = cell_starts[cell], cell_starts[cell + 1]
        is_pitched = not has_kit or np.uint32(cell) % np.uint32(len(roles)) != 0
        if is_pitched and anchor < 0 and start < stop:
            anchor = pitches[start]
        for onset in range(start, stop):
            note = cell << 32 | steps[onset] << 16 | pitches[onset] - anchor * is_pitched + 128
            # A sum, unlike a chain, need not wait for the note before.
            digest = wrapping.plus(digest, wrapping.times(_mix(note), note))
    shingles = np.empty(_WHOLE_SONG_SHINGLES, np.uint32)
    for salt in range(_WHOLE_SONG_SHINGLES):
        tag = (max(anchor, 0) % OCTAVE) << WEIGHT_BITS | _HEAVIEST
        shingles[salt] = _hash(wrapping.plus(digest, salt)) | tag
    return shingles


@subkernel
def _mix(value: int) -> int:
    value = wrapping.times(value, _MULTIPLIER)
    return value ^ value >> 32


@subkernel
def _hash(value: int) -> int:
    """32 bits, with room for the tag."""
    return (wrapping.times(_mix(value), _MULTIPLIER) >> 32 & 0xFFFFFFFF) >> TAG_BITS << TAG_BITS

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
from corpus.index.lines import OCTAVE, TopLines, song_lines
from corpus.index.model import EncodedSong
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
_UNTIMED_STEPS = 7  # intervals alone, which survive freer phrasing and halved note values
_EIGHTH = STEPS_PER_QUARTER // 2
_LONGEST_GAP = 15  # eighths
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
    sets = (shingle_set(song.score, song.once(song_lines), stock_figures()) for song in batch)
    blobs = [shingles.astype("<u4").tobytes() for shingles in sets]
    return {song_shingles: {"song_id": [song.id for song in batch], "shingles": blobs}}


def shingle_set(score: Score, lines: TopLines, stock: Bytes) -> Words:
    """Sorted, with each stretch once in each key. Stock and very plain ones are left out."""
    stretches = _stretches(score.roles, *lines)[0]
    stretches.sort()
    whole = _whole_song(score.roles, score.cell_starts, score.steps, score.pitches)
    return np.sort(np.concatenate((_weigh(stretches, stock), whole)))


def placed_shingles(score: Score, lines: TopLines) -> tuple[Words, Ints]:
    """Each occurrence of the song's shingles, weightless, and the row of `lines` that starts it."""
    stretches, rows = _stretches(score.roles, *lines)
    kept = np.append(_weigh(np.sort(stretches), stock_figures()) >> WEIGHT_BITS, 1 << 32)
    keys = stretches >> _POINT_BITS + WEIGHT_BITS
    is_kept = kept[np.searchsorted(kept, keys)] == keys
    return (keys[is_kept] << WEIGHT_BITS).astype(np.uint32), rows[is_kept]


def rows_with(score: Score, lines: TopLines, shingles: Words, semitones: int) -> Ints:
    """The rows of `lines` at which one of the shingles starts, when transposed up."""
    stretches, rows = _stretches(score.roles, *lines)
    classes = ((shingles >> WEIGHT_BITS & 15) + semitones) % OCTAVE
    wanted = shingles >> TAG_BITS << 4 | classes
    return rows[np.isin(stretches >> _POINT_BITS + WEIGHT_BITS, wanted)]


@kernel
def _stretches(roles: Ints, channels: Ints, times: Ints, pitches: Ints) -> tuple[Longs, Ints]:
    """Each stretch, as a weightless shingle followed by its points, and the row it starts at."""
    size = len(times)
    stretches, starts = np.empty(2 * size, np.int64), np.empty(2 * size, np.int32)
    # Per note that is kept. A move is the gap and the interval that lead to it, in a byte.
    rows, classes = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    eighths, moves = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    count = start = 0
    while start < size:
        channel, length, last_class = channels[start], 0, -1
        while start < size and channels[start] == channel:
            rows[length], classes[length] = start, pitches[start] % OCTAVE
            eighths[length] = (times[start] + _EIGHTH // 2 - 1) // _EIGHTH
            # Versions differ in how often they strike a note again, and in octaves.
            length, last_class = length + (classes[length] != last_class), classes[length]
            start += 1
        for note in range(1, length):
            interval = classes[note] - classes[note - 1]
            gap = min(eighths[note] - eighths[note - 1], _LONGEST_GAP)
            moves[note] = gap << 4 | interval + OCTAVE * (interval < 0)
        for_role = _POINTS_IF_MELODY * (roles[channel] == MELODY)
        line = classes[:length], eighths, moves, rows
        count += _line_stretches(*line, _TIMED_STEPS, for_role, stretches[count:], starts[count:])
        count += _line_stretches(*line, _UNTIMED_STEPS, for_role, stretches[count:], starts[count:])
    return stretches[:count], starts[:count]


@subkernel
def _line_stretches(
    classes: Ints,
    eighths: Ints,
    moves: Ints,
    rows: Ints,
    steps: int,
    for_role: int,
    stretches: Longs,
    starts: Ints,
) -> int:
    """Those of so many steps. With `steps` a constant, this compiles to vector instructions."""
    is_timed, count = steps == _TIMED_STEPS, max(len(classes) - steps, 0)
    for first in range(count):
        digest, classes_seen, gaps_seen = steps, 1 << classes[first], 0
        class_count, gap_count = 1, 0
        for step in range(1, steps + 1):
            move, pitch_class = moves[first + step], classes[first + step]
            digest = digest << 8 | (move if is_timed else move & 15)
            class_count += ~classes_seen >> pitch_class & 1
            gap_count += ~gaps_seen >> (move >> 4) & 1
            classes_seen |= 1 << pitch_class
            gaps_seen |= 1 << (move >> 4)
        points = _POINTS_BY_PITCH_CLASSES[class_count] + _POINTS_BY_NOTE_VALUES[gap_count]
        points += for_role + _POINTS_IF_TIMED * is_timed
        points += _POINTS_UNLESS_A_RUN * (eighths[first + steps] - eighths[first] >= steps)
        stretches[first] = (_hash(digest) | classes[first] << WEIGHT_BITS) << _POINT_BITS | points
        starts[first] = rows[first]
    return count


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

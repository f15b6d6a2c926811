"""Shingles: hashes of short stretches of a song's lines, which its other versions tend to share.

A shingle is 32 bits: a hash that is the same in every key, the pitch class that the stretch starts
on, and a weight. The weight follows from the stretch alone, and not from how common it is in the
corpus. So two songs are equally alike in any corpus, and a much-covered hit does not look stock.
"""

import numpy as np

from corpus.arrays import Ints, Words
from corpus.index.lines import OCTAVE, Lines
from corpus.kernel import kernel, subkernel
from corpus.score.model import DRUMS, MELODY, STEPS_PER_QUARTER, Score

WEIGHT_BITS = 2
TAG_BITS = WEIGHT_BITS + 4

_TIMED_STEPS = 4  # intervals with their rhythm
_UNTIMED_STEPS = 7  # intervals alone, which survive freer phrasing and halved note values
_EIGHTH = STEPS_PER_QUARTER // 2
_LONGEST_GAP = 15  # eighths
_HEAVIEST = (1 << WEIGHT_BITS) - 1
_MULTIPLIER = 0x2545F4914F6CDD1D
# The whole song is hashed too, so that copies find each other however little melody they have.
_WHOLE_SONG_SHINGLES = 4


def shingle_set(score: Score, lines: Lines) -> Words:
    """Sorted, with each stretch once in each key, at its highest weight."""
    whole = _whole_song(score.roles, score.cell_starts, score.steps, score.pitches)
    found = np.concatenate((shingles_in_order(score, lines)[0], whole))
    found.sort()
    stretches = found >> WEIGHT_BITS
    is_last = np.ones(len(found), np.bool_)
    np.not_equal(stretches[:-1], stretches[1:], out=is_last[:-1])
    return found[is_last]


def shingles_in_order(score: Score, lines: Lines) -> tuple[Words, Ints]:
    """Every occurrence of a shingle, and the row of `lines` at which it starts."""
    return _shingles(score.roles, lines.channels, lines.times, lines.pitches)


@kernel
def _shingles(roles: Ints, channels: Ints, times: Ints, pitches: Ints) -> tuple[Words, Ints]:
    size = len(times)
    shingles, starts = np.empty(2 * size, np.uint32), np.empty(2 * size, np.int32)
    rows, classes, eighths = np.empty(size, np.int32), np.empty(size, np.int32), times.copy()
    count = length = 0
    for row in range(size):
        if row and channels[row] != channels[row - 1]:
            length = 0
        # Versions differ in how often they strike a note again, and in octaves.
        if length and pitches[row] % OCTAVE == classes[length - 1]:
            continue
        rows[length], classes[length] = row, pitches[row] % OCTAVE
        eighths[length] = (times[row] + _EIGHTH // 2 - 1) // _EIGHTH
        length += 1
        for steps in (_TIMED_STEPS, _UNTIMED_STEPS):
            first = length - 1 - steps
            if first >= 0:
                shingle = _shingle(classes, eighths, first, steps, roles[channels[row]] == MELODY)
                shingles[count], starts[count] = shingle, rows[first]
                count += shingle >= 0
    return shingles[:count], starts[:count]


@subkernel
def _shingle(classes: Ints, eighths: Ints, first: int, steps: int, is_melody: bool) -> int:
    """Negative for a stretch too plain to tell songs apart."""
    is_timed = steps == _TIMED_STEPS
    digest, classes_seen, gaps_seen = steps, 1 << classes[first], 0
    class_count, gap_count = 1, 0
    for note in range(first + 1, first + steps + 1):
        interval = classes[note] - classes[note - 1]
        gap = min(eighths[note] - eighths[note - 1], _LONGEST_GAP)
        digest = digest << 8 | (gap * is_timed) << 4 | interval + OCTAVE * (interval < 0)
        class_count += ~classes_seen >> classes[note] & 1
        gap_count += ~gaps_seen >> gap & 1
        classes_seen |= 1 << classes[note]
        gaps_seen |= 1 << gap
    is_run = eighths[first + steps] - eighths[first] < steps
    points = min(class_count, 6) + 2 * (gap_count > 2) + 2 * is_timed + is_melody - 2 * is_run
    if points < 6:
        return -1
    return int(_hash(digest) | classes[first] << WEIGHT_BITS | min(points - 6, _HEAVIEST))


@kernel
def _whole_song(roles: Ints, cell_starts: Ints, steps: Ints, pitches: Ints) -> Words:
    digest, anchor = 0, -1
    for cell in range(len(cell_starts) - 1):
        is_pitched = roles[cell % len(roles)] != DRUMS
        for onset in range(cell_starts[cell], cell_starts[cell + 1]):
            if is_pitched and anchor < 0:
                anchor = pitches[onset]
            note = cell << 32 | steps[onset] << 16 | pitches[onset] - anchor * is_pitched + 128
            digest = _mix(digest + note)
    shingles = np.empty(_WHOLE_SONG_SHINGLES, np.uint32)
    for salt in range(_WHOLE_SONG_SHINGLES):
        shingles[salt] = _hash(digest + salt) | (max(anchor, 0) % OCTAVE) << WEIGHT_BITS | _HEAVIEST
    return shingles


@subkernel
def _mix(value: int) -> int:
    value *= _MULTIPLIER
    return value ^ value >> 32


@subkernel
def _hash(value: int) -> int:
    """32 bits, with room for the tag."""
    return (_mix(value) * _MULTIPLIER >> 32 & 0xFFFFFFFF) >> TAG_BITS << TAG_BITS

"""Find, for every entry of every line, the longest run that each kind of reference could cover."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Bools, Ints, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, DRUMS, Score
from corpus.tokenizer.hashing import hash_slot, mix
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.model import ABSENT, KINDS
from corpus.tokenizer.vocabulary import MAX_DISTANCE, MAX_LENGTH, SINGLE_CELL_REACH

# The ways in which a run can match, in the order that settles ties.
SAME, DOUBLED, RIFFED, TRANSPOSED = range(4)
WAY_COUNT = 4
DOUBLE_REACH = 32  # channels below; a bound keeps the cost linear in their number
_DISTANCES = np.arange(MAX_DISTANCE, 0, -1).astype(np.int16)

_MEASURE, _REPEAT, _DOUBLE, _RIFF, _TRANSPOSE, _PATTERN, _HARMONY = range(len(KINDS))
Lengths = NDArray[np.uint8]
Shorts = NDArray[np.int16]


class Matches(NamedTuple):
    """All per line and measure."""

    notes: Longs  # equal where the content is equal
    motions: Longs  # equal where the shape and the interval from the last anchor are equal
    longest: Lengths  # also per way
    is_near: Bools  # also per way: whether the entry alone has a match within reach
    doubled_lines: Ints


class _Scratch(NamedTuple):
    table: Shorts
    firsts: Shorts
    rests: Shorts
    runs: Shorts


def find_matches(score: Score, lines: Lines, enabled: Bools) -> Matches:
    """`enabled` says which of KINDS may be used."""
    shape = lines.shapes.shape
    matches = Matches(
        notes=np.empty(shape, np.int64),
        motions=np.empty(shape, np.int64),
        longest=np.zeros((*shape, WAY_COUNT), np.uint8),
        is_near=np.zeros((*shape, WAY_COUNT), np.bool_),
        doubled_lines=np.empty(shape, np.int32),
    )
    # Labels start after MAX_DISTANCE entries of padding, which match nothing.
    firsts, rests = np.full((2, MAX_DISTANCE + score.measure_count), ABSENT, np.int16)
    table = np.empty(2 << score.measure_count.bit_length(), np.int16)
    scratch = _Scratch(table, firsts, rests, np.empty(MAX_DISTANCE, np.int16))
    _match_lines(score.roles, lines, matches, enabled, scratch)
    return matches


@lean_kernel
def _match_lines(
    roles: Ints, lines: Lines, matches: Matches, enabled: Bools, scratch: _Scratch
) -> None:
    _fill_keys(lines.shapes, lines.anchors, matches.notes, matches.motions)
    channel = -1
    for line in range(len(lines.shapes)):
        while line >= lines.leaf_starts[channel + 1]:
            channel += 1
        same = enabled[_REPEAT]
        riffed, transposed, doubled = enabled[_RIFF], False, False
        if line == MEASURE_LINE:
            same, riffed, transposed = enabled[_MEASURE], False, enabled[_MEASURE]
        elif channel < 0:
            is_pitched = roles[line - FIRST_CHANNEL_LINE] != DRUMS
            transposed = is_pitched and enabled[_TRANSPOSE]
            doubled = is_pitched and enabled[_DOUBLE]
        elif roles[channel] == BASS:
            continue
        elif roles[channel] != DRUMS:
            same = enabled[_HARMONY if line == lines.leaf_starts[channel] else _PATTERN]
            riffed = False

        for way in (SAME, TRANSPOSED):
            firsts = scratch.rests
            if way == SAME and same:
                _label(matches.notes[line], scratch.table, scratch.rests)
            elif way == TRANSPOSED and transposed:
                firsts = scratch.firsts
                _label(lines.shapes[line], scratch.table, firsts)
                _label(matches.motions[line], scratch.table, scratch.rests)
            else:
                continue
            longest, is_near = matches.longest[line, :, way], matches.is_near[line, :, way]
            _match_earlier(firsts, scratch.rests, scratch.runs, longest, is_near)
        if riffed:
            _match_riffs(matches.notes[line], matches.longest[line])
        if doubled:
            _match_doubles(lines.shapes, lines.anchors, matches, line)


@subkernel
def _fill_keys(shapes: Longs, anchors: Ints, notes: Longs, motions: Longs) -> None:
    for line in range(shapes.shape[0]):
        last_anchor = 0
        for measure in range(shapes.shape[1]):
            shape, anchor = shapes[line, measure], int(anchors[line, measure])
            notes[line, measure] = motions[line, measure] = shape
            if anchor != ABSENT:
                notes[line, measure] = mix(shape, anchor)
                motions[line, measure] = mix(shape, anchor - last_anchor)
                last_anchor = anchor


@subkernel
def _label(keys: Longs, table: Shorts, labels: Shorts) -> None:
    """Name each key by the measure where it first occurs. Short names compare many at a time."""
    table.fill(ABSENT)
    for measure in range(len(keys)):
        slot = hash_slot(keys[measure], len(table))
        while table[slot] != ABSENT and keys[table[slot]] != keys[measure]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] == ABSENT:
            table[slot] = measure
        labels[MAX_DISTANCE + measure] = table[slot]


@subkernel
def _match_earlier(
    first: Shorts, rest: Shorts, runs: Shorts, longest: Lengths, is_near: Bools
) -> None:
    """A run matches by the label `first` in its first entry, and by `rest` in the others.

    Going backwards, `runs` holds how far the match goes on at each distance, the farthest first.
    The inner loops have a fixed length and no branches, so they compile to vector instructions.
    """
    runs.fill(0)
    zero = np.int16(0)
    for measure in range(len(longest) - 1, 0, -1):
        earlier_firsts, first_label = first[measure:], first[MAX_DISTANCE + measure]
        earlier_rests, rest_label = rest[measure:], rest[MAX_DISTANCE + measure]
        best, near_count = zero, 0
        for slot in range(MAX_DISTANCE):
            length = min(np.int16(runs[slot] + 1), _DISTANCES[slot])
            best = max(best, length if earlier_firsts[slot] == first_label else zero)
            runs[slot] = length if earlier_rests[slot] == rest_label else zero
        for slot in range(MAX_DISTANCE - SINGLE_CELL_REACH, MAX_DISTANCE):
            near_count |= earlier_rests[slot] == rest_label
        longest[measure], is_near[measure] = min(best, np.int16(MAX_LENGTH)), near_count


@subkernel
def _match_riffs(notes: Longs, longest: Lengths) -> None:
    length = 0
    for measure in range(len(notes) - 1, 0, -1):
        length = length + 1 if notes[measure] and notes[measure] == notes[measure - 1] else 0
        longest[measure, RIFFED] = min(length, MAX_LENGTH)


@subkernel
def _match_doubles(shapes: Longs, anchors: Ints, matches: Matches, line: int) -> None:
    """The longest doubling wins, then one in unison, then the nearest channel."""
    for source in range(line - 1, max(MEASURE_LINE, line - 1 - DOUBLE_REACH), -1):
        run = 0
        for measure in range(shapes.shape[1] - 1, -1, -1):
            shape = shapes[line, measure]
            if shape == shapes[source, measure] and shape:
                interval = anchors[line, measure] - anchors[source, measure]
                length, best = min(run + 1, MAX_LENGTH), matches.longest[line, measure, DOUBLED]
                if interval % 12 == 0 and (length > best or (length == best and interval == 0)):
                    matches.longest[line, measure, DOUBLED] = length
                    matches.doubled_lines[line, measure] = source
            run = (run + 1) * (matches.motions[line, measure] == matches.motions[source, measure])

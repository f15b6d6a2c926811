"""Find, for every entry of every line, the longest run that each kind of reference could cover."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Bools, Ints, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, DRUMS, Score
from corpus.tokenizer.hashing import mix
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.model import ABSENT, KINDS
from corpus.tokenizer.vocabulary import MAX_DISTANCE, MAX_LENGTH, SINGLE_CELL_REACH

# The ways in which a run can match, in the order that settles ties.
SAME, DOUBLED, RIFFED, TRANSPOSED = range(4)
WAY_COUNT = 4
DOUBLE_REACH = 32  # channels below; a bound keeps the cost linear in their number

_MEASURE, _REPEAT, _DOUBLE, _RIFF, _TRANSPOSE, _PATTERN, _HARMONY = range(len(KINDS))
Lengths = NDArray[np.uint8]


class Matches(NamedTuple):
    """All per line and measure."""

    notes: Longs  # equal where the content is equal
    motions: Longs  # equal where the shape and the interval from the last anchor are equal
    longest: Lengths  # also per way
    is_near: Bools  # whether the entry alone has a match within reach
    doubled_lines: Ints


def find_matches(score: Score, lines: Lines, enabled: Bools) -> Matches:
    """`enabled` says which of KINDS may be used."""
    shape = lines.shapes.shape
    matches = Matches(
        notes=np.empty(shape, np.int64),
        motions=np.empty(shape, np.int64),
        longest=np.zeros((*shape, WAY_COUNT), np.uint8),
        is_near=np.zeros(shape, np.bool_),
        doubled_lines=np.empty(shape, np.int32),
    )
    _match_lines(score.roles, lines, matches, enabled, np.empty(MAX_DISTANCE, np.int64))
    return matches


@lean_kernel
def _match_lines(roles: Ints, lines: Lines, matches: Matches, enabled: Bools, runs: Longs) -> None:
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

        notes, longest = matches.notes[line], matches.longest[line]
        if same:
            _match_earlier(notes, notes, longest, SAME, runs)
            _mark_near(notes, longest, matches.is_near[line])
        if riffed:
            _match_riffs(notes, longest)
        if transposed:
            _match_earlier(lines.shapes[line], matches.motions[line], longest, TRANSPOSED, runs)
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
def _match_earlier(first: Longs, rest: Longs, longest: Lengths, way: int, runs: Longs) -> None:
    """A run matches by `first` in its first entry and by `rest` in the others.

    Going backwards, `runs` holds how far the match goes on at each distance, the farthest first.
    The inner loops have no branches, so that they compile to vector instructions.
    """
    for slot in range(MAX_DISTANCE):
        runs[slot] = 0
    for measure in range(len(first) - 1, 0, -1):
        reach = min(measure, MAX_DISTANCE)
        window = runs[MAX_DISTANCE - reach :]
        key = first[measure]
        if key:
            earlier, best = first[measure - reach :], 0
            for slot in range(reach):
                length = min(window[slot] + 1, reach - slot)
                best = max(best, length * (earlier[slot] == key))
            longest[measure, way] = min(best, MAX_LENGTH)
        earlier, key = rest[measure - reach :], rest[measure]
        for slot in range(reach):
            window[slot] = (window[slot] + 1) * (earlier[slot] == key)


@subkernel
def _mark_near(notes: Longs, longest: Lengths, is_near: Bools) -> None:
    for measure in range(len(notes)):
        if longest[measure, SAME]:
            earlier, count = notes[max(0, measure - SINGLE_CELL_REACH) : measure], 0
            for slot in range(len(earlier)):
                count += earlier[slot] == notes[measure]
            is_near[measure] = count > 0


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

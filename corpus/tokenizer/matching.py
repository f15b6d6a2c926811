"""Find, for every entry of every line, the longest run that each kind of reference could cover."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Bools, Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill
from corpus.kernel.hash_table import first_slot, table_size
from corpus.score.model import BASS, DRUMS, Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.hashing import mix
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.vocabulary import MAX_DISTANCE, MAX_LENGTH

# The ways in which a run can match, in the order that settles ties.
SAME, DOUBLED, RIFFED, TRANSPOSED = range(4)
WAY_COUNT = 4
DOUBLE_REACH = 32  # channels below; a bound keeps the cost linear in their number
_SILENCE = -2  # as a label
_DISTANCES = np.arange(MAX_DISTANCE, 0, -1).astype(np.int16)

Lengths = NDArray[np.uint8]
Shorts = NDArray[np.int16]


class Matches(NamedTuple):
    """All per line and measure."""

    notes: Longs  # equal where the content is equal
    motions: Longs  # equal where the shape and the interval from the last anchor are equal
    longest: Lengths  # also per way
    gaps: Ints  # back to the last equal entry, or 0
    doubled_lines: Ints


class _Scratch(NamedTuple):
    table: Shorts
    firsts: Shorts
    rests: Shorts
    runs: Shorts


@allocating
def find_matches(score: Score, lines: Lines, enabled: Bools) -> Matches:
    """`enabled` says which families of reference may be used."""
    shape = lines.shapes.shape
    matches = Matches(
        notes=np.empty(shape, np.int64),
        motions=np.empty(shape, np.int64),
        longest=np.empty((shape[0], shape[1], WAY_COUNT), np.uint8),
        gaps=np.empty(shape, np.int32),
        doubled_lines=np.empty(shape, np.int32),
    )
    # Labels start after MAX_DISTANCE entries of padding, which match nothing.
    scratch = _Scratch(
        table=np.empty(table_size(2 * shape[1]), np.int16),
        firsts=np.empty(MAX_DISTANCE + shape[1], np.int16),
        rests=np.empty(MAX_DISTANCE + shape[1], np.int16),
        runs=np.empty(MAX_DISTANCE, np.int16),
    )
    fill(matches.longest, 0)
    fill(scratch.firsts, ABSENT)
    fill(scratch.rests, ABSENT)
    _match_lines(score.roles, lines, matches, enabled, scratch)
    return matches


@subkernel
def _match_lines(
    roles: Ints, lines: Lines, matches: Matches, enabled: Bools, scratch: _Scratch
) -> None:
    _fill_keys(lines.shapes, lines.anchors, matches.notes, matches.motions)
    channel = -1
    for line in range(len(lines.shapes)):
        while line >= lines.leaf_starts[channel + 1]:
            channel += 1
        same = enabled[v.REPEAT]
        riffed, transposed, doubled = enabled[v.RIFF], False, False
        if line == MEASURE_LINE:
            same, riffed, transposed = enabled[v.MEASURE], False, enabled[v.MEASURE]
        elif channel < 0:
            is_pitched = roles[line - FIRST_CHANNEL_LINE] != DRUMS
            transposed = is_pitched and enabled[v.TRANSPOSE]
            doubled = is_pitched and enabled[v.DOUBLE]
        elif roles[channel] == BASS:
            continue
        elif roles[channel] != DRUMS:
            same = enabled[v.HARMONY if line == lines.leaf_starts[channel] else v.PATTERN]
            riffed = False

        for way in (TRANSPOSED, SAME):
            firsts, gaps = scratch.rests, matches.gaps[line]
            if way == SAME and same:
                _label(matches.notes[line], scratch.table, scratch.rests, gaps)
            elif way == TRANSPOSED and transposed:
                firsts = scratch.firsts
                _label(matches.motions[line], scratch.table, scratch.rests, gaps)
                _label(lines.shapes[line], scratch.table, firsts, gaps)
            else:
                continue
            longest = matches.longest[line, :, way]
            _match_earlier(firsts, scratch.rests, gaps, scratch.runs, longest)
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
def _label(keys: Longs, table: Shorts, labels: Shorts, gaps: Ints) -> None:
    """Name each key by the measure where it first occurs. Short names compare many at a time."""
    fill(table, ABSENT)
    for measure in range(len(keys)):
        key, label, gap = keys[measure], _SILENCE, 0
        if key:
            slot = first_slot(key, len(table))
            while table[slot] != ABSENT and keys[table[slot]] != key:
                slot = (slot + 1) & (len(table) - 1)
            last, table[slot] = table[slot], measure
            label = measure if last == ABSENT else labels[MAX_DISTANCE + last]
            gap = 0 if last == ABSENT else measure - last
        labels[MAX_DISTANCE + measure], gaps[measure] = label, gap


@subkernel
def _match_earlier(first: Shorts, rest: Shorts, gaps: Ints, runs: Shorts, longest: Lengths) -> None:
    """A run matches by the label `first` in its first entry, and by `rest` in the others.

    Going backwards, `runs` holds how far the match goes on at each distance, the farthest first.
    The inner loops have a fixed length and no branches, so they compile to vector instructions.
    """
    fill(runs, 0)
    zero, start, stop = np.int16(0), 0, len(gaps)
    while start < stop and not gaps[start]:
        start += 1
    while start < stop and first[MAX_DISTANCE + stop - 1] == _SILENCE:
        stop -= 1
    for measure in range(stop - 1, start - 1, -1):
        earlier_firsts, first_label = first[measure:], first[MAX_DISTANCE + measure]
        earlier_rests, rest_label = rest[measure:], rest[MAX_DISTANCE + measure]
        best = zero
        for slot in range(MAX_DISTANCE):
            length = min(np.int16(runs[slot] + 1), _DISTANCES[slot])
            best = max(best, length if earlier_firsts[slot] == first_label else zero)
            runs[slot] = length if earlier_rests[slot] == rest_label else zero
        longest[measure] = min(best, np.int16(MAX_LENGTH))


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

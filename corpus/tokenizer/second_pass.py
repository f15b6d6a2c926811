"""The second pass: write the song's words, with references where the plan puts them."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.score.model import DRUMS, Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.first_pass import Ir
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.matching import DOUBLED, RIFFED, SAME, TRANSPOSED, Matches
from corpus.tokenizer.model import ABSENT, References
from corpus.tokenizer.pitch import full_measure_steps
from corpus.tokenizer.planning import LITERAL, SKIPPED, Plan
from corpus.tokenizer.spelling import meter_value, word

_HEADER_WORDS = 4  # start, tempo, pitch and end
_WORDS_PER_MEASURE = 3
_WORDS, _REFERENCES, _DISTANCE = range(3)


class _Output(NamedTuple):
    words: Ints
    references: References
    progress: Longs  # how much is written, and the distance last used


@allocating
def second_pass(
    score: Score, ir: Ir, lines: Lines, matches: Matches, plan: Plan
) -> tuple[Ints, References]:
    # A reference never takes more words than those that it replaces, for which `ir` has room.
    size = _HEADER_WORDS + 2 * len(score.roles) + _WORDS_PER_MEASURE * len(score.measure_steps)
    words, progress = np.empty(size + len(ir.words), np.int32), zeros(3, np.int64)
    reference_count = 0
    for choice in plan.choices.flat:
        reference_count += 1 if choice >= 0 else 0
    r = np.empty((8, reference_count), np.int32)
    out = _Output(words, References(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]), progress)
    _write_song(score, ir.words, ir.reference_pitches, lines, matches, plan, out)
    return words[: progress[_WORDS]], out.references


@subkernel
def _write_song(
    score: Score,
    literals: Ints,
    reference_pitches: Ints,
    lines: Lines,
    matches: Matches,
    plan: Plan,
    out: _Output,
) -> None:
    _write_header(score, reference_pitches, out)
    for measure in range(len(score.measure_steps)):
        choice = plan.choices[MEASURE_LINE, measure]
        if choice >= 0:
            _write_reference(lines, matches, plan, MEASURE_LINE, measure, ABSENT, v.MEASURE, out)
        elif choice == LITERAL:
            _write_barline(score, measure, out)
            for channel in range(len(score.roles)):
                is_kit = score.roles[channel] == DRUMS
                _write_cell(literals, lines, matches, plan, measure, channel, is_kit, out)
    _put(out, word(v.END, 0))


@subkernel
def _put(out: _Output, packed: int) -> None:
    out.words[out.progress[_WORDS]] = packed
    out.progress[_WORDS] += 1


@subkernel
def _write_header(score: Score, reference_pitches: Ints, out: _Output) -> None:
    _put(out, word(v.START, 0))
    _put(out, word(v.TEMPO, score.tempo))
    for channel in range(len(score.roles)):
        _put(out, word(v.ROLE, score.roles[channel]))
        _put(out, word(v.PROGRAM, score.programs[channel]))
    if score.roles[-1] != DRUMS:
        first_pitch = 0
        for pitch in reference_pitches:
            if pitch != ABSENT:
                first_pitch = pitch
                break
        _put(out, word(v.PITCH, first_pitch))


@subkernel
def _write_barline(score: Score, measure: int, out: _Output) -> None:
    numerator, denominator = score.numerators[measure], score.denominators[measure]
    _put(out, word(v.BAR, 0))
    if (
        measure == 0
        or numerator != score.numerators[measure - 1]
        or denominator != score.denominators[measure - 1]
    ):
        _put(out, word(v.METER, meter_value(numerator, denominator)))
    if score.measure_steps[measure] != full_measure_steps(numerator, denominator):
        _put(out, word(v.CUT, score.measure_steps[measure]))


@subkernel
def _write_cell(
    literals: Ints,
    lines: Lines,
    matches: Matches,
    plan: Plan,
    measure: int,
    channel: int,
    is_kit: bool,
    out: _Output,
) -> None:
    line = FIRST_CHANNEL_LINE + channel
    if plan.spent[line, measure] == 0:
        return
    _put(out, word(v.CHANNEL, channel))
    if plan.choices[line, measure] >= 0:
        _write_reference(lines, matches, plan, line, measure, channel, v.REPEAT, out)
        return
    for leaf in range(lines.leaf_starts[channel], lines.leaf_starts[channel + 1]):
        choice = plan.choices[leaf, measure]
        if choice == LITERAL:
            start = lines.literal_starts[leaf, measure]
            for place in range(start, start + lines.literal_sizes[leaf, measure]):
                _put(out, int(literals[place]))
        elif choice != SKIPPED:
            family = v.HARMONY if leaf == lines.leaf_starts[channel] else v.PATTERN
            if is_kit:
                _put(out, word(v.DRUM, lines.lane_drums[leaf]))
                family = v.REPEAT
            _write_reference(lines, matches, plan, int(leaf), measure, channel, family, out)


@subkernel
def _write_reference(
    lines: Lines,
    matches: Matches,
    plan: Plan,
    line: int,
    measure: int,
    channel: int,
    family: int,
    out: _Output,
) -> None:
    """`family` is the line's word for a run that is the same as an earlier one."""
    way, length = plan.choices[line, measure], int(plan.lengths[line, measure])
    progress, source_line, distance = out.progress, line, 0
    if way == DOUBLED:
        family, source_line = v.DOUBLE, matches.doubled_lines[line, measure]
    elif way == RIFFED:
        family, distance = v.RIFF, 1
    else:
        first = matches.notes[line] if way == SAME else lines.shapes[line]
        rest = matches.notes[line] if way == SAME else matches.motions[line]
        distance = _choose_distance(first, rest, measure, length, progress[_DISTANCE])
        progress[_DISTANCE] = distance
    semitones = 0
    if way != SAME:
        semitones = lines.anchors[line, measure] - lines.anchors[source_line, measure - distance]
    if way == TRANSPOSED and semitones and family == v.REPEAT:
        family = v.TRANSPOSE
    source_channel = channel + source_line - line

    if family == v.RIFF:
        _put(out, word(family, length))
    else:
        _put(out, word(family, source_channel if family == v.DOUBLE else distance))
        if length > 1:
            _put(out, word(v.LENGTH, length))
    if semitones:
        is_doubling = family == v.DOUBLE
        _put(out, word(v.OCTAVES, semitones // 12) if is_doubling else word(v.SEMITONES, semitones))

    references, row = out.references, progress[_REFERENCES]
    references.kinds[row] = v.KIND[family]
    references.channels[row], references.source_channels[row] = channel, source_channel
    references.measures[row], references.source_measures[row] = measure, measure - distance
    references.drums[row] = lines.lane_drums[line]
    references.lengths[row], references.semitones[row] = length, semitones
    progress[_REFERENCES] += 1


@subkernel
def _choose_distance(first: Longs, rest: Longs, measure: int, length: int, last_used: int) -> int:
    """The distance last used if it matches, or else the nearest that does."""
    reach = min(measure, v.SINGLE_CELL_REACH if length == 1 else v.MAX_DISTANCE)
    if length <= last_used <= reach and _matches_at(first, rest, measure, length, last_used):
        return last_used
    distance = length
    while not _matches_at(first, rest, measure, length, distance):
        distance += 1
    return distance


@subkernel
def _matches_at(first: Longs, rest: Longs, measure: int, length: int, distance: int) -> bool:
    if first[measure] != first[measure - distance]:
        return False
    matched = 1
    while matched < length and rest[measure + matched] == rest[measure + matched - distance]:
        matched += 1
    return matched == length

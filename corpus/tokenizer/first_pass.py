"""The first pass: every cell becomes a bag and a pattern, a bass line, or drum lanes."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.hash_table import find_slot, new_table
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.hashing import SEED, hash_notes, hash_words, mix
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines, empty_lines
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.pitch import collect_bag, last_chord_root, pivot_octave, reference_pitch
from corpus.tokenizer.spelling import meter_value, time_word, word

# A lone bass note has the most words: two each for its pattern, bag and line.
_WORDS_PER_ONSET = 6


class Ir(NamedTuple):
    """Per cell, its pattern and then its bag in `words`. Silent cells are left unset."""

    words: Ints
    pattern_starts: Ints
    bag_starts: Ints
    bag_stops: Ints
    pattern_ids: Longs
    bag_ids: Longs
    reference_pitches: Ints  # per measure


class _Scratch(NamedTuple):
    bag: Ints
    places: Ints
    keys: Longs  # a hash table of the cells so far
    measures: Ints  # where each first came


@allocating
def first_pass(score: Score) -> tuple[Ir, Lines]:
    cell_count = len(score.cell_starts) - 1
    ir = Ir(
        words=np.empty(_WORDS_PER_ONSET * len(score.steps), np.int32),
        pattern_starts=np.empty(cell_count, np.int32),
        bag_starts=np.empty(cell_count, np.int32),
        bag_stops=np.empty(cell_count, np.int32),
        pattern_ids=np.empty(cell_count, np.int64),
        bag_ids=np.empty(cell_count, np.int64),
        reference_pitches=np.empty(len(score.measure_steps), np.int32),
    )
    lines, keys = empty_lines(score), new_table(min(cell_count, len(score.steps)))
    bag, places = np.empty(PITCH_COUNT, np.int32), np.empty(PITCH_COUNT, np.int32)
    _describe_cells(score, ir, lines, _Scratch(bag, places, keys, np.empty(len(keys), np.int32)))
    _describe_measures(score, lines)
    return ir, lines


@subkernel
def _describe_cells(score: Score, ir: Ir, lines: Lines, scratch: _Scratch) -> None:
    channel_count = len(score.roles)
    end, last_reference, last_bass = 0, ABSENT, ABSENT
    for measure in range(len(score.measure_steps)):
        reference = ABSENT
        for channel in range(channel_count):
            cell, role = measure * channel_count + channel, score.roles[channel]
            start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
            if start == stop:
                continue
            previous = ABSENT  # the pitch from which a bass line or a `root` moves
            if role != DRUMS and reference == ABSENT:
                reference = reference_pitch(score, channel_count, measure, channel)
                previous = reference if last_reference == ABSENT else last_reference
                last_reference = reference
            if role == BASS:
                previous = previous if last_bass == ABSENT else last_bass
                last_bass = last_chord_root(score, cell)
            # Most cells have come before, in the same surroundings.
            surroundings = channel << 16 | reference + 1 << 8 | previous + 1
            key = hash_notes(score.steps, score.pitches, start, stop, surroundings)
            slot = find_slot(scratch.keys, key)
            if scratch.keys[slot]:
                _copy_cell(ir, lines, channel, channel_count, int(scratch.measures[slot]), measure)
                continue
            scratch.keys[slot], scratch.measures[slot], ir.pattern_starts[cell] = key, measure, end
            size = collect_bag(score.pitches, start, stop, scratch.bag, scratch.places)
            if role == DRUMS:
                end = _describe_kit(score, ir, lines, scratch.bag[:size], measure)
            else:
                pitches = reference, previous
                end = _describe_pitched(score, ir, lines, scratch, size, measure, channel, pitches)
        ir.reference_pitches[measure] = reference


@subkernel
def _copy_cell(ir: Ir, lines: Lines, channel: int, width: int, source: int, measure: int) -> None:
    old, new = source * width + channel, measure * width + channel
    ir.pattern_starts[new], ir.pattern_ids[new] = ir.pattern_starts[old], ir.pattern_ids[old]
    ir.bag_starts[new], ir.bag_ids[new] = ir.bag_starts[old], ir.bag_ids[old]
    ir.bag_stops[new], line = ir.bag_stops[old], FIRST_CHANNEL_LINE + channel
    lines.shapes[line, measure] = lines.shapes[line, source]
    lines.anchors[line, measure] = lines.anchors[line, source]
    for leaf in range(lines.leaf_starts[channel], lines.leaf_starts[channel + 1]):
        lines.shapes[leaf, measure] = lines.shapes[leaf, source]
        lines.literal_starts[leaf, measure] = lines.literal_starts[leaf, source]
        lines.literal_sizes[leaf, measure] = lines.literal_sizes[leaf, source]


@subkernel
def _describe_kit(score: Score, ir: Ir, lines: Lines, drums: Ints, measure: int) -> int:
    """Returns the end of its words."""
    cell, words = measure * len(score.roles), ir.words
    start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
    end = int(ir.pattern_starts[cell])
    for drum in drums:
        lane_end = _write_lane(words, end, score.steps, score.pitches, start, stop, drum)
        key = hash_words(words, end, lane_end)
        _set_leaf(lines, int(lines.lane_lines[drum]), measure, key, end, lane_end)
        end = lane_end
    for place in range(len(drums)):
        words[end + place] = word(v.DRUM, drums[place])
    _close_cell(ir, cell, end, end + len(drums))
    lines.shapes[FIRST_CHANNEL_LINE, measure] = ir.pattern_ids[cell]
    return end + len(drums)


@subkernel
def _describe_pitched(
    score: Score,
    ir: Ir,
    lines: Lines,
    scratch: _Scratch,
    size: int,
    measure: int,
    channel: int,
    reference_and_previous: tuple[int, int],
) -> int:
    """`scratch` holds its bag, of this size. Returns the end of its words."""
    reference, previous = reference_and_previous
    cell, words, bag = measure * len(score.roles) + channel, ir.words, scratch.bag
    notes = (
        score.steps,
        score.pitches,
        int(score.cell_starts[cell]),
        int(score.cell_starts[cell + 1]),
    )
    line, leaf = FIRST_CHANNEL_LINE + channel, int(lines.leaf_starts[channel])
    pattern_start = int(ir.pattern_starts[cell])
    bag_start = _write_notes(words, pattern_start, *notes, scratch.places, ABSENT)
    end = _write_bag(words, bag_start, bag, size, reference)
    _close_cell(ir, cell, bag_start, end)
    lines.shapes[line, measure] = _shape(ir.pattern_ids[cell], bag, size)
    lines.anchors[line, measure] = bag[0]
    if score.roles[channel] == BASS:
        for place in range(size):
            scratch.places[bag[place]] = bag[place]  # a bass line moves by semitones
        line_end = _write_notes(words, end, *notes, scratch.places, previous)
        _set_leaf(lines, leaf, measure, 0, end, line_end)
        return line_end
    _set_leaf(lines, leaf + 1, measure, ir.pattern_ids[cell], pattern_start, bag_start)
    key = ir.bag_ids[cell]
    if previous != ABSENT:
        # `root` takes the place of the stand-in's `oct_0 rel_0`.
        words[end] = word(v.ROOT, reference - previous)
        for place in range(1, size):
            words[end + place] = words[bag_start + 1 + place]
        bag_start, end = end, end + size
        key = hash_words(words, bag_start, end)
    _set_leaf(lines, leaf, measure, key, bag_start, end)
    return end


@subkernel
def _write_notes(
    words: Ints,
    end: int,
    steps: Ints,
    pitches: Ints,
    start: int,
    stop: int,
    places: Ints,
    previous_bass: int,
) -> int:
    """Write a pattern or, given the bass note before it, a bass line.

    A chord's notes come before its time, and are left out if it repeats the chord before.
    """
    family = v.NOTE if previous_bass == ABSENT else v.BASS_NOTE
    below, last_chord, chord, last_step = previous_bass, start, start, ABSENT
    while chord < stop:
        next_chord = chord + 1
        while next_chord < stop and steps[next_chord] == steps[chord]:
            next_chord += 1
        if not _repeats_chord(pitches, last_chord, chord, next_chord):
            for onset in range(chord, next_chord):
                place = places[pitches[onset]]
                if below == ABSENT:
                    words[end] = word(v.FIRST_NOTE, place)
                else:
                    words[end] = word(family, place - below)
                end, below = end + 1, place
        words[end] = time_word(steps[chord], last_step)
        end += 1
        below, last_step = places[pitches[chord]], steps[chord]
        last_chord, chord = chord, next_chord
    return end


@subkernel
def _repeats_chord(pitches: Ints, last_chord: int, chord: int, next_chord: int) -> bool:
    size = next_chord - chord
    if chord - last_chord != size:
        return False
    onset = chord
    while onset < next_chord and pitches[onset] == pitches[onset - size]:
        onset += 1
    return onset == next_chord


@subkernel
def _write_lane(
    words: Ints, end: int, steps: Ints, pitches: Ints, start: int, stop: int, drum: int
) -> int:
    words[end] = word(v.DRUM, drum)
    end, previous_step = end + 1, ABSENT
    for onset in range(start, stop):
        if pitches[onset] == drum:
            words[end] = time_word(steps[onset], previous_step)
            end, previous_step = end + 1, steps[onset]
    return end


@subkernel
def _write_bag(words: Ints, end: int, bag: Ints, size: int, reference: int) -> int:
    octave = pivot_octave(bag, size, reference)
    words[end] = word(v.OCT, octave)
    for place in range(size):
        words[end + 1 + place] = word(v.REL, bag[place] - reference - 12 * octave)
    return end + 1 + size


@subkernel
def _close_cell(ir: Ir, cell: int, bag_start: int, bag_stop: int) -> None:
    ir.bag_starts[cell], ir.bag_stops[cell] = bag_start, bag_stop
    ir.pattern_ids[cell] = hash_words(ir.words, int(ir.pattern_starts[cell]), bag_start)
    ir.bag_ids[cell] = hash_words(ir.words, bag_start, bag_stop)


@subkernel
def _set_leaf(lines: Lines, line: int, measure: int, shape: int, start: int, stop: int) -> None:
    lines.shapes[line, measure] = shape
    lines.literal_starts[line, measure] = start
    lines.literal_sizes[line, measure] = stop - start


@subkernel
def _shape(pattern_id: int, bag: Ints, size: int) -> int:
    shape = pattern_id
    for place in range(1, size):
        shape = mix(shape, bag[place] - bag[0])
    return shape


@subkernel
def _describe_measures(score: Score, lines: Lines) -> None:
    for measure in range(len(score.measure_steps)):
        meter = meter_value(score.numerators[measure], score.denominators[measure])
        shape, anchor = mix(mix(SEED, meter), int(score.measure_steps[measure])), ABSENT
        for line in range(FIRST_CHANNEL_LINE, FIRST_CHANNEL_LINE + len(score.roles)):
            shape = mix(shape, lines.shapes[line, measure])
            pitch = lines.anchors[line, measure]
            if pitch != ABSENT:
                anchor = pitch if anchor == ABSENT else anchor
                shape = mix(shape, pitch - anchor)
        lines.shapes[MEASURE_LINE, measure] = shape
        lines.anchors[MEASURE_LINE, measure] = anchor

"""The first pass: every cell becomes a bag and a pattern, a bass line, or drum lanes."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.hashing import SEED, hash_words, mix
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines, empty_lines
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.pitch import collect_bag, last_chord_root, pivot_octave, reference_pitch
from corpus.tokenizer.spelling import meter_value, word

# A lone bass note has the most words: two each for its pattern, bag and line.
_WORDS_PER_ONSET = 6
_PITCHES_AS_PLACES = np.arange(PITCH_COUNT, dtype=np.int32)


class Ir(NamedTuple):
    """Per cell, its pattern and then its bag in `words`. Silent cells are left unset."""

    words: Ints
    pattern_starts: Ints
    bag_starts: Ints
    bag_stops: Ints
    pattern_ids: Longs
    bag_ids: Longs
    reference_pitches: Ints  # per measure


def first_pass(score: Score) -> tuple[Ir, Lines]:
    cell_count = len(score.cell_starts) - 1
    ir = Ir(
        words=np.empty(_WORDS_PER_ONSET * len(score.steps), np.int32),
        pattern_starts=np.empty(cell_count, np.int32),
        bag_starts=np.empty(cell_count, np.int32),
        bag_stops=np.empty(cell_count, np.int32),
        pattern_ids=np.empty(cell_count, np.int64),
        bag_ids=np.empty(cell_count, np.int64),
        reference_pitches=np.full(score.measure_count, ABSENT, np.int32),
    )
    lines = empty_lines(score)
    bag, places = np.empty((2, PITCH_COUNT), np.int32)
    _describe_cells(score, ir, lines, bag, places, _PITCHES_AS_PLACES)
    _describe_measures(score, lines)
    return ir, lines


@lean_kernel
def _describe_cells(
    score: Score, ir: Ir, lines: Lines, bag: Ints, places: Ints, pitch_places: Ints
) -> None:
    channel_count, words = len(score.roles), ir.words
    steps, pitches = score.steps, score.pitches
    end, last_reference, last_bass = 0, ABSENT, ABSENT
    for measure in range(len(score.measure_steps)):
        for channel in range(channel_count):
            cell = measure * channel_count + channel
            start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
            if start == stop:
                continue
            size = collect_bag(pitches, start, stop, bag, places)
            line, leaf = FIRST_CHANNEL_LINE + channel, int(lines.leaf_starts[channel])
            ir.pattern_starts[cell] = end
            if score.roles[channel] == DRUMS:
                for place in range(size):
                    lane_end = _write_lane(words, end, steps, pitches, start, stop, bag[place])
                    lane, key = int(lines.lane_lines[bag[place]]), hash_words(words, end, lane_end)
                    _set_leaf(lines, lane, measure, key, end, lane_end)
                    end = lane_end
                for place in range(size):
                    words[end + place] = word(v.DRUM, bag[place])
                end = _close_cell(ir, cell, end, end + size)
                lines.shapes[line, measure] = ir.pattern_ids[cell]
                continue

            leads = ir.reference_pitches[measure] == ABSENT
            if leads:
                ir.reference_pitches[measure] = reference_pitch(
                    score, channel_count, measure, channel
                )
            reference = int(ir.reference_pitches[measure])
            if last_reference == ABSENT:
                last_reference = reference
            bag_start = _write_notes(words, end, steps, pitches, start, stop, places, ABSENT)
            pattern_start, end = end, _write_bag(words, bag_start, bag, size, reference)
            _close_cell(ir, cell, bag_start, end)
            lines.shapes[line, measure] = _shape(ir.pattern_ids[cell], bag, size)
            lines.anchors[line, measure] = bag[0]

            if score.roles[channel] == BASS:
                previous = last_reference if last_bass == ABSENT else last_bass
                line_end = _write_notes(
                    words, end, steps, pitches, start, stop, pitch_places, previous
                )
                _set_leaf(lines, leaf, measure, 0, end, line_end)
                end, last_bass = line_end, last_chord_root(score, cell)
            else:
                _set_leaf(lines, leaf + 1, measure, ir.pattern_ids[cell], pattern_start, bag_start)
                if leads:
                    # `root` takes the place of the stand-in's `oct_0 rel_0`.
                    words[end] = word(v.ROOT, reference - last_reference)
                    for place in range(1, size):
                        words[end + place] = words[bag_start + 1 + place]
                    bag_start, end = end, end + size
                _set_leaf(lines, leaf, measure, hash_words(words, bag_start, end), bag_start, end)
            last_reference = reference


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
    """Write a pattern or, given the bass note before it, a bass line."""
    family = v.NOTE if previous_bass == ABSENT else v.BASS_NOTE
    previous_root, previous_chord, chord = previous_bass, start, start
    while chord < stop:
        chord_stop = chord + 1
        while chord_stop < stop and steps[chord_stop] == steps[chord]:
            chord_stop += 1
        if not _repeats_chord(pitches, previous_chord, chord, chord_stop):
            below = previous_root
            for onset in range(chord, chord_stop):
                place = places[pitches[onset]]
                is_first = below == ABSENT
                words[end] = word(v.FIRST_NOTE, place) if is_first else word(family, place - below)
                end, below = end + 1, place
            previous_root = places[pitches[chord]]
        words[end] = _time_word(steps[chord], ABSENT if chord == start else steps[previous_chord])
        end, previous_chord, chord = end + 1, chord, chord_stop
    return end


@subkernel
def _repeats_chord(pitches: Ints, previous: int, start: int, stop: int) -> bool:
    if start - previous != stop - start:
        return False
    matched = 0
    while start + matched < stop and pitches[start + matched] == pitches[previous + matched]:
        matched += 1
    return start + matched == stop


@subkernel
def _time_word(step: int, previous_step: int) -> int:
    if previous_step == ABSENT:
        return word(v.TIME, step)
    return word(v.TIME_SHIFT, step - previous_step)


@subkernel
def _write_lane(
    words: Ints, end: int, steps: Ints, pitches: Ints, start: int, stop: int, drum: int
) -> int:
    words[end] = word(v.DRUM, drum)
    end, previous_step = end + 1, ABSENT
    for onset in range(start, stop):
        # Writing every time and keeping only some is quicker than a branch that cannot be guessed.
        words[end] = _time_word(steps[onset], previous_step)
        is_hit = pitches[onset] == drum
        end, previous_step = end + is_hit, steps[onset] if is_hit else previous_step
    return end


@subkernel
def _write_bag(words: Ints, end: int, bag: Ints, size: int, reference: int) -> int:
    octave = pivot_octave(bag, size, reference)
    words[end] = word(v.OCT, octave)
    for place in range(size):
        words[end + 1 + place] = word(v.REL, bag[place] - reference - 12 * octave)
    return end + 1 + size


@subkernel
def _close_cell(ir: Ir, cell: int, bag_start: int, bag_stop: int) -> int:
    ir.bag_starts[cell], ir.bag_stops[cell] = bag_start, bag_stop
    ir.pattern_ids[cell] = hash_words(ir.words, int(ir.pattern_starts[cell]), bag_start)
    ir.bag_ids[cell] = hash_words(ir.words, bag_start, bag_stop)
    return bag_stop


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


@lean_kernel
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

"""Play a decoded score as the words of expression among its ids say."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ids, Ints
from corpus.kernel import allocating, kernel, subkernel
from corpus.kernel.arrays import copy_of, fill, zeros
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME
from corpus.score.model import Expression, Score
from corpus.tokenizer import touch
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.inheritance import (
    LAST_HEARD,
    NOTHING,
    Lineage,
    giver,
    notes_back,
    trace_lineage,
)
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spans import Spans, find_spans
from corpus.tokenizer.spelling import read_id
from corpus.tokenizer.vocabulary import Group


class _Words(NamedTuple):
    """The words of expression, in order, apart from those that only say where."""

    cells: Ints  # a tempo has its measure's first
    steps: Ints
    families: Ints
    values: Ints


def read_expression(ids: Ids, score: Score) -> Expression | None:
    """None if the ids have no word of it. They must keep to the rules, and spell this score."""
    if not (v.GROUP[v.FAMILY_OF_ID[ids]] == Group.EXPRESSION).any():
        return None
    words = _list_words(ids, find_spans(ids), score.channel_count)
    is_tempo = words.families == v.BPM
    measures = words.cells[is_tempo] // score.channel_count
    return Expression(
        *_play(score, words),
        _levels(words, v.VOLUME, DEFAULT_VOLUME, score),
        _levels(words, v.PAN, DEFAULT_PAN, score),
        score.measure_starts()[measures] + words.steps[is_tempo],
        words.values[is_tempo],
    )


def _levels(words: _Words, family: int, default: int, score: Score) -> Ints:
    """The first that each channel states holds for the whole song."""
    levels, stated = np.full(score.channel_count, default, np.int32), words.families == family
    channels, firsts = np.unique(words.cells[stated] % score.channel_count, return_index=True)
    levels[channels] = words.values[stated][firsts]
    return levels


@kernel
def _list_words(ids: Ids, spans: Spans, width: int) -> _Words:
    rows, count = np.empty((4, len(ids)), np.int32), 0
    for span in range(len(spans.positions) - 1):
        measure, channel, step, more_count = int(spans.measures[span]), 0, 0, 0
        for token in ids[spans.positions[span] : spans.positions[span + 1]]:
            family, value = read_id(token, more_count)
            more_count = more_count + 1 if family == v.MORE else 0
            if family == v.LATER:
                measure, channel, step = measure + value, 0, 0
            elif family == v.ON:
                channel, step = value, 0
            elif family == v.AT:
                step = value
            elif v.GROUP[family] == Group.EXPRESSION:
                rows[0, count], rows[1, count] = measure * width + channel, step
                rows[2, count], rows[3, count] = family, value
                count += 1
    return _Words(rows[0][:count], rows[1][:count], rows[2][:count], rows[3][:count])


@kernel
def _play(score: Score, words: _Words) -> tuple[Ints, Floats, Ints]:
    """Each onset's velocity, length and program."""
    lineage, count = trace_lineage(score), len(score.steps)
    firsts = zeros(len(score.cell_starts), np.int32)  # each cell's first word
    for cell in words.cells:
        firsts[cell + 1] += 1
    for cell in range(len(firsts) - 1):
        firsts[cell + 1] += firsts[cell]
    levels = _read_line(score, lineage, words, firsts, v.DYNAMICS, touch.FIRST_LEVEL)
    holds = _read_line(score, lineage, words, firsts, v.ARTICULATION, touch.LEGATO)
    gaps, rests = np.empty(count, np.int32), np.empty(count, np.int32)
    touch.find_gaps(score, gaps, rests)
    velocities, lengths = np.empty(count, np.int32), np.empty(count, np.float64)
    for note, onset in enumerate(lineage.onsets):
        velocities[onset] = touch.LEVELS[levels[note]]
        lengths[onset] = touch.held_steps(holds[note], gaps[onset], rests[onset])
    programs = np.empty(count, np.int32)
    _read_programs(score, words, firsts, copy_of(score.programs), programs)
    return velocities, lengths, programs


@allocating
def _read_line(
    score: Score, lineage: Lineage, words: _Words, firsts: Ints, line: v.LineFamilies, first: int
) -> Ints:
    """Each note's value. Words beyond a cell's last note have no effect."""
    width, starts = len(score.roles), score.cell_starts
    values, sources = np.empty(len(score.steps), np.int32), np.empty(width, np.int32)
    fill(values, ABSENT)
    fill(sources, LAST_HEARD)
    for cell in range(len(starts) - 1):
        channel, note = cell % width, int(starts[cell])
        source = int(sources[channel])
        for place in range(firsts[cell], firsts[cell + 1]):
            family, value = words.families[place], int(words.values[place])
            if family in (line.earlier, line.double):
                source = value * width if family == line.earlier else channel - value
                sources[channel] = LAST_HEARD if source == NOTHING else source
            elif family == line.keep:
                note += value
            elif family == line.value and note < starts[cell + 1]:
                values[note], note = value, note + 1
        back = notes_back(starts, lineage, cell, source)
        for note in range(starts[cell], starts[cell + 1]):
            if values[note] == ABSENT:
                origin = giver(lineage, values, note, starts[cell], back)
                values[note] = first if origin == ABSENT else values[origin]
    return values


@subkernel
def _read_programs(
    score: Score, words: _Words, firsts: Ints, in_force: Ints, programs: Ints
) -> None:
    for cell in range(len(firsts) - 1):
        channel, onset, stop = (
            cell % len(in_force),
            score.cell_starts[cell],
            score.cell_starts[cell + 1],
        )
        for place in range(firsts[cell], firsts[cell + 1]):
            if words.families[place] == v.SOUND:
                while onset < stop and score.steps[onset] < words.steps[place]:
                    programs[onset], onset = in_force[channel], onset + 1
                in_force[channel] = words.values[place]
        fill(programs[onset:stop], in_force[channel])

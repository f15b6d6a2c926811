"""Add the words of expression to a song's ids, after the notes of each measure."""

import numpy as np

from corpus.arrays import Ids, Ints
from corpus.kernel import allocating, kernel, subkernel
from corpus.kernel.arrays import fill
from corpus.midi.model import DEFAULT_PAN
from corpus.score.model import Expression, Score
from corpus.tokenizer import touch
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.inheritance import LAST_HEARD, Lineage, trace_lineage
from corpus.tokenizer.line_encoder import Line, write_line
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spans import find_spans
from corpus.tokenizer.spelling import spell, word

_WORDS_PER_ONSET = 9  # in a cell of its own: a marker, two levels, and two each for sound and lines


def add_expression(ids: Ids, score: Score, expression: Expression) -> Ids:
    """`ids` are the score's own, and all stay as they are."""
    spans = find_spans(ids)
    added = spell(_words(score, expression, spans.measures))
    ends_span = added == v.BAR_ID
    places = spans.positions[1:][ends_span.cumsum()[~ends_span]]
    return np.insert(ids, places, added[~ends_span])


@kernel
def _words(score: Score, expression: Expression, span_measures: Ints) -> Ints:
    """A `bar` follows the words of each span."""
    lineage, count = trace_lineage(score), len(score.steps)
    dynamics = _new_line(v.DYNAMICS, touch.FIRST_LEVEL, score)
    articulation = _new_line(v.ARTICULATION, touch.LEGATO, score)
    gaps, rests = np.empty(count, np.int32), np.empty(count, np.int32)
    touch.find_gaps(score, gaps, rests)
    _find_near_values(expression, lineage.onsets, gaps, rests, dynamics, articulation)
    size = _WORDS_PER_ONSET * count + 2 * len(expression.tempos) + 2 * len(score.measure_steps)
    words, programs = np.empty(size + 2, np.int32), np.empty(len(score.roles), np.int32)
    fill(programs, ABSENT)  # until a channel first sounds
    lines = dynamics, articulation
    return words[: _write_spans(score, expression, lineage, lines, programs, span_measures, words)]


@allocating
def _new_line(families: v.LineFamilies, first_value: int, score: Score) -> Line:
    count, sources = len(score.steps), np.empty(len(score.roles), np.int32)
    fill(sources, LAST_HEARD)
    best, values = np.empty(count, np.int32), np.empty(count, np.int32)
    return Line(families, np.int64(first_value), np.empty(count, np.int64), best, values, sources)  # type: ignore[arg-type]


@subkernel
def _find_near_values(
    expression: Expression, onsets: Ints, gaps: Ints, rests: Ints, dynamics: Line, holds: Line
) -> None:
    for note, onset in enumerate(onsets):
        velocity, length = expression.velocities[onset], expression.lengths[onset]
        dynamics.near[note] = touch.NEAR_LEVELS[velocity]
        dynamics.best[note] = touch.NEAREST_LEVEL[velocity]
        holds.near[note], holds.best[note] = touch.near_holds(length, gaps[onset], rests[onset])


@subkernel
def _write_spans(
    score: Score,
    expression: Expression,
    lineage: Lineage,
    lines: tuple[Line, Line],
    programs: Ints,
    span_measures: Ints,
    words: Ints,
) -> int:
    end = barline = change = 0
    for span in range(len(span_measures) - 1):
        last_written = span_measures[span]
        for measure in range(span_measures[span], span_measures[span + 1]):
            opened = end
            if measure > last_written:
                words[end], opened = word(v.LATER, measure - last_written), end + 1
            written, change = _write_tempos(
                score, expression, measure, barline, change, words, opened
            )
            for cell in range(measure * len(programs), (measure + 1) * len(programs)):
                written = _write_cell(
                    score, expression, lineage, lines, programs, cell, words, written
                )
            if written > opened:
                end, last_written = written, measure
            barline += score.measure_steps[measure]
        words[end], end = word(v.BAR, 0), end + 1
    return end


@subkernel
def _write_tempos(
    score: Score,
    expression: Expression,
    measure: int,
    barline: int,
    change: int,
    words: Ints,
    end: int,
) -> tuple[int, int]:
    """Those of the measure, from this change on. Returns the words' end and the next change."""
    times, tempos = expression.tempo_times, expression.tempos
    while change < len(times) and times[change] < barline + score.measure_steps[measure]:
        end = _write_at(times[change] - barline, word(v.BPM, tempos[change]), words, end)
        change += 1
    return end, change


@subkernel
def _write_at(step: int, packed: int, words: Ints, end: int) -> int:
    if step:
        words[end], end = word(v.AT, step), end + 1
    words[end] = packed
    return end + 1


@subkernel
def _write_cell(
    score: Score,
    expression: Expression,
    lineage: Lineage,
    lines: tuple[Line, Line],
    programs: Ints,
    cell: int,
    words: Ints,
    marker: int,
) -> int:
    channel = cell % len(programs)
    start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
    if start == stop:
        return marker
    words[marker], end = word(v.ON, channel), marker + 1
    if programs[channel] == ABSENT:
        programs[channel] = score.programs[channel]
        # Stated even if it is the default, so that no song with expression reads as one without.
        words[end], end = word(v.VOLUME, expression.volumes[channel]), end + 1
        if expression.pans[channel] != DEFAULT_PAN:
            words[end], end = word(v.PAN, expression.pans[channel]), end + 1
    for onset in range(start, stop):
        if expression.programs[onset] != programs[channel]:
            programs[channel], step = expression.programs[onset], score.steps[onset]
            end = _write_at(
                step if onset > start else 0, word(v.SOUND, programs[channel]), words, end
            )
    for line in lines:
        end = write_line(line, lineage, score.cell_starts, cell, words, end)
    return end if end > marker + 1 else marker

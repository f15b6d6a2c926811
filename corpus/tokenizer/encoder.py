"""A score to token ids."""

from collections.abc import Collection
from functools import cache

import numpy as np

from corpus.arrays import Bools, Ids, Ints
from corpus.kernel import kernel, lean_kernel
from corpus.score.model import Score
from corpus.tokenizer import ir_table
from corpus.tokenizer.defaults import abbreviate
from corpus.tokenizer.first_pass import Ir, first_pass
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.matching import find_matches
from corpus.tokenizer.model import KINDS, Cells, Encoding, References, known_kinds
from corpus.tokenizer.planning import LITERAL, Plan, plan_references
from corpus.tokenizer.second_pass import second_pass
from corpus.tokenizer.spelling import spell


def encode_ids(score: Score, kinds: Collection[str] = KINDS) -> Ids:
    """A score's ids, using only these kinds of reference."""
    return _both_passes(score, kinds)[0]


def encode(score: Score, kinds: Collection[str] = KINDS) -> Encoding:
    """The same ids as `encode_ids`, with the cells and references behind them."""
    ids, references, ir, lines, plan = _both_passes(score, kinds)
    cells, channels, measures = _sounding_cells(score.cell_starts, score.channel_count)
    pattern_ids, bag_ids, bag_starts = (
        ir.pattern_ids[cells],
        ir.bag_ids[cells],
        ir.bag_starts[cells],
    )
    covered = _count_covered(
        channels, measures, lines.leaf_starts, lines.literal_sizes, plan.choices
    )
    return Encoding(
        ids,
        ir.reference_pitches,
        Cells(channels, measures, pattern_ids, bag_ids),
        patterns=ir_table.distinct(pattern_ids, ir.pattern_starts[cells], bag_starts, ir.words),
        bags=ir_table.distinct(bag_ids, bag_starts, ir.bag_stops[cells], ir.words),
        references=references,
        coverage=covered / max(1, len(cells)),
    )


def _both_passes(score: Score, kinds: Collection[str]) -> tuple[Ids, References, Ir, Lines, Plan]:
    ir, lines = first_pass(score)
    matches = find_matches(score, lines, _enabled(frozenset(kinds)))
    plan = plan_references(lines, matches)
    words, references = second_pass(score, ir, lines, matches, plan)
    return spell(abbreviate(words)), references, ir, lines, plan


@cache
def _enabled(kinds: frozenset[str]) -> Bools:
    return np.isin(KINDS, known_kinds(kinds))


@kernel
def _sounding_cells(cell_starts: Ints, channel_count: int) -> tuple[Ints, Ints, Ints]:
    """Their numbers, channels and measures, by channel and then by measure."""
    size = len(cell_starts) - 1
    cells, channels = np.empty(size, np.int32), np.empty(size, np.int32)
    measures, count = np.empty(size, np.int32), 0
    for channel in range(channel_count):
        for measure in range(size // channel_count):
            cell = measure * channel_count + channel
            if cell_starts[cell + 1] > cell_starts[cell]:
                cells[count], channels[count], measures[count] = cell, channel, measure
                count += 1
    return cells[:count], channels[:count], measures[:count]


@lean_kernel
def _count_covered(
    channels: Ints, measures: Ints, leaf_starts: Ints, literal_sizes: Ints, choices: Ints
) -> int:
    count = 0
    for cell in range(len(channels)):
        channel, measure = channels[cell], measures[cell]
        is_covered = choices[MEASURE_LINE, measure] != LITERAL
        is_covered |= choices[FIRST_CHANNEL_LINE + channel, measure] != LITERAL
        for leaf in range(leaf_starts[channel], leaf_starts[channel + 1]):
            is_covered |= literal_sizes[leaf, measure] > 0 and choices[leaf, measure] != LITERAL
        count += is_covered
    return count

"""A score to token ids."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from functools import cache

import numpy as np

from corpus.arrays import Bools, Ids, Ints
from corpus.kernel import allocating, compiling_meanwhile, kernel, subkernel
from corpus.score.model import DRUMS, Score
from corpus.score.music import Music
from corpus.tokenizer import ir_table
from corpus.tokenizer.context import fresh_contexts
from corpus.tokenizer.defaults import abbreviate
from corpus.tokenizer.expression_encoder import add_expression
from corpus.tokenizer.first_pass import Ir, first_pass
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE
from corpus.tokenizer.matching import find_matches
from corpus.tokenizer.model import KINDS, Cells, Encoding, IrTable, known_kinds
from corpus.tokenizer.planning import LITERAL, plan_references
from corpus.tokenizer.second_pass import second_pass
from corpus.tokenizer.spelling import spell
from corpus.tokenizer.vocabulary import FAMILIES


def encode_ids(score: Score, kinds: Collection[str] = KINDS) -> Ids:
    """A score's ids, using only these kinds of reference."""
    return encode(score, kinds).ids


def encode_music(music: Music, kinds: Collection[str] = KINDS) -> Ids:
    """The score's ids and, if it has expression, the words for that among them."""
    ids = encode_ids(music.score, kinds)
    return ids if music.expression is None else add_expression(ids, music.score, music.expression)


def encode(score: Score, kinds: Collection[str] = KINDS) -> Encoding:
    """The same ids as `encode_ids`, with the cells and references behind them."""
    return _encode(score, _enabled(frozenset(kinds)), fresh_contexts())


def compiling_encoder() -> AbstractContextManager[None]:
    """The encoder is the slowest kernel to compile, so a first run does it beside the others."""
    return compiling_meanwhile(_encode, warm_up)


def warm_up() -> None:
    one_hit = [DRUMS], [0], [4], [4], [96], [0, 1], [0], [36]
    encode(Score(120, *(np.array(column, np.int32) for column in one_hit)))


@cache
def _enabled(kinds: frozenset[str]) -> Bools:
    return np.isin([family.name for family in FAMILIES], known_kinds(kinds))


@kernel
def _encode(score: Score, enabled: Bools, contexts: np.ndarray) -> Encoding:
    ir, lines = first_pass(score)
    matches = find_matches(score, lines, enabled)
    plan = plan_references(lines, matches)
    words, references = second_pass(score, ir, lines, matches, plan)
    ids = spell(words[: abbreviate(words, contexts)])
    cells, patterns, bags = _sounding_cells(score, ir)
    covered = _count_covered(
        cells.channels, cells.measures, lines.leaf_starts, lines.literal_sizes, plan.choices
    )
    coverage = covered / max(1, len(cells.channels))
    return Encoding(ids, ir.reference_pitches, cells, patterns, bags, references, coverage)


@allocating
def _sounding_cells(score: Score, ir: Ir) -> tuple[Cells, IrTable, IrTable]:
    """With their distinct patterns and bags."""
    width, starts, count = len(score.roles), score.cell_starts, 0
    for cell in range(len(starts) - 1):
        count += starts[cell + 1] > starts[cell]
    places, ids = np.empty((5, count), np.int32), np.empty((2, count), np.int64)
    cells, row = Cells(places[0], places[1], ids[0], ids[1]), 0
    pattern_starts, bag_starts, bag_stops = places[2], places[3], places[4]
    for channel in range(width):
        for measure in range(len(score.measure_steps)):
            cell = measure * width + channel
            if starts[cell + 1] > starts[cell]:
                cells.channels[row], cells.measures[row] = channel, measure
                cells.pattern_ids[row], cells.bag_ids[row] = ir.pattern_ids[cell], ir.bag_ids[cell]
                pattern_starts[row] = ir.pattern_starts[cell]
                bag_starts[row], bag_stops[row] = ir.bag_starts[cell], ir.bag_stops[cell]
                row += 1
    patterns = ir_table.distinct(cells.pattern_ids, pattern_starts, bag_starts, ir.words)
    return cells, patterns, ir_table.distinct(cells.bag_ids, bag_starts, bag_stops, ir.words)


@subkernel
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

"""The words of a cell's dynamics or articulation: only those that inheritance gets wrong.

Each note is checked against what the decoder will have, so errors never add up along copies.
"""

from typing import NamedTuple

from corpus.arrays import Ints, Longs
from corpus.kernel import subkernel
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.inheritance import LAST_HEARD, NOTHING, Lineage, giver, notes_back
from corpus.tokenizer.matching import DOUBLE_REACH
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spelling import word
from corpus.tokenizer.touch import nearest_in

_CELLS_TRIED = 24  # of those with the same rhythm; a bound keeps the cost linear


class Line(NamedTuple):
    families: v.LineFamilies
    first_value: int  # of a note with nothing to inherit
    near: Longs  # per note: the set of values within the tolerance
    best: Ints
    values: Ints  # as the decoder will have them
    sources: Ints  # per channel: the one last stated


@subkernel
def write_line(
    line: Line, lineage: Lineage, cell_starts: Ints, cell: int, words: Ints, end: int
) -> int:
    """Returns the new end of the words."""
    width = len(line.sources)
    channel, source = cell % width, int(line.sources[cell % width])
    start, stop = int(cell_starts[cell]), int(cell_starts[cell + 1])
    back = notes_back(cell_starts, lineage, cell, source)
    cost = _write_values(line, lineage, start, stop, back, words, end, len(words)) - end
    if cost <= 1:
        return end + cost
    better = _better_source(line, lineage, cell_starts, cell, cost, words, end)
    if better != LAST_HEARD:
        if better % width:
            words[end] = word(line.families.double, channel - better)
        else:
            words[end] = word(line.families.earlier, better // width)
        line.sources[channel] = LAST_HEARD if better == NOTHING else better
        back, end = notes_back(cell_starts, lineage, cell, better), end + 1
    return _write_values(line, lineage, start, stop, back, words, end, len(words))


@subkernel
def _better_source(
    line: Line, lineage: Lineage, cell_starts: Ints, cell: int, cost: int, words: Ints, end: int
) -> int:
    """The source that saves the most of these words, besides its own. If none does, LAST_HEARD."""
    width, best, source, tried = len(line.sources), LAST_HEARD, NOTHING, 0
    start, stop = int(cell_starts[cell]), int(cell_starts[cell + 1])
    while source != ABSENT and cost > 1 and tried <= _CELLS_TRIED:
        back = notes_back(cell_starts, lineage, cell, source)
        offer = 1 + _write_values(line, lineage, start, stop, back, words, end, end + cost) - end
        # A source that costs no more than the words is worth having, as it stays in force.
        if offer < cost or (offer == cost and best == LAST_HEARD and source != NOTHING):
            best, cost = source, offer
        source, tried = _next_source(lineage, width, cell, source), tried + 1
    return best


@subkernel
def _next_source(lineage: Lineage, width: int, cell: int, source: int) -> int:
    """Cells with the same rhythm: first those below in the measure, then the channel's own."""
    for below in range(source + 1, min(cell % width, DOUBLE_REACH) + 1):
        if lineage.rhythms[cell - below] == lineage.rhythms[cell]:
            return below
    earlier = int(lineage.last_alike[cell if source < width else cell - source])
    is_in_reach = earlier != ABSENT and cell - earlier <= v.MAX_DISTANCE * width
    return cell - earlier if is_in_reach else ABSENT


@subkernel
def _write_values(
    line: Line,
    lineage: Lineage,
    start: int,
    stop: int,
    back: int,
    words: Ints,
    end: int,
    limit: int,
) -> int:
    """Returns the new end of the words. It gives up once that reaches the limit."""
    kept = 0
    for note in range(start, stop):
        origin = giver(lineage, line.values, note, start, back)
        value = line.first_value if origin == ABSENT else line.values[origin]
        if line.near[note] >> value & 1 and kept < v.MAX_KEPT:
            line.values[note], kept = value, kept + 1
            continue
        if kept:
            words[end], end, kept = word(line.families.keep, kept), end + 1, 0
        line.values[note] = _choose_value(line, lineage, note, start, stop, back)
        words[end], end = word(line.families.value, line.values[note]), end + 1
        if end >= limit:
            break
    return end


@subkernel
def _choose_value(line: Line, lineage: Lineage, note: int, start: int, stop: int, back: int) -> int:
    """One that also suits as many as possible of the notes that will take it over."""
    suitable = line.near[note]
    for heir in range(note + 1, min(stop, note + v.MAX_KEPT)):
        if giver(lineage, line.values, heir, start, back) != heir - 1:
            break
        if not suitable & line.near[heir]:
            break
        suitable &= line.near[heir]
    return nearest_in(suitable, line.best[note])

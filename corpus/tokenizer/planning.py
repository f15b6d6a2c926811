"""Choose the references that save the most ids, looking ahead to the end of the song.

Each line is a shortest-path problem over its measures. A leaf weighs references against its own
words, a channel against what its leaves would spend, and the measure line against the channels.
Once a line is settled, the lines below it are solved again for what it leaves uncovered.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill
from corpus.tokenizer.lines import FIRST_CHANNEL_LINE, MEASURE_LINE, Lines
from corpus.tokenizer.matching import DOUBLED, RIFFED, SAME, TRANSPOSED, WAY_COUNT, Matches
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.vocabulary import MIN_TRANSPOSED_LENGTH, SINGLE_CELL_REACH

# An entry of a plan is the way of the reference that starts there, or one of these.
LITERAL = -1  # left to the lines below, or to a leaf's own words
SKIPPED = -2  # silent, or covered by a reference
_NEVER = 1 << 28


class Plan(NamedTuple):
    """All per line and measure."""

    choices: Ints
    lengths: Ints
    spent: Ints  # ids written here by the line and those below it
    open_cost: Ints  # ids to start again the runs, of the line and those below, that enter here


class _Scratch(NamedTuple):
    """A line's stops are the measures that it has yet to cover. All have an entry for the end."""

    room: Ints  # per measure: how many until the next measure reference
    stops_before: Ints  # per measure
    stops: Ints
    best_after_reference: Ints  # per stop
    pays_alone: Ints  # per measure: whether its reference also pays where no other ends before it


class _Offer(NamedTuple):
    """A reference, and the fewest ids from its start to the end of the song."""

    cost: int
    way: int
    length: int


@allocating
def plan_references(lines: Lines, matches: Matches) -> Plan:
    line_count, measure_count = lines.shapes.shape
    p = np.empty((4, line_count, measure_count), np.int32)
    s = np.empty((5, measure_count + 1), np.int32)
    plan = Plan(p[0], p[1], p[2], p[3])
    _plan(lines, matches, plan, _Scratch(s[0], s[1], s[2], s[3], s[4]))
    return plan


@subkernel
def _plan(lines: Lines, matches: Matches, plan: Plan, scratch: _Scratch) -> None:
    channel_count = len(lines.leaf_starts) - 1
    fill(plan.choices[MEASURE_LINE], LITERAL)
    fill(plan.spent, 0)
    fill(plan.open_cost, 0)
    fill(scratch.room, 0)
    for is_final in (False, True):
        if is_final:
            _gather(plan, MEASURE_LINE, FIRST_CHANNEL_LINE, FIRST_CHANNEL_LINE + channel_count)
            _solve(lines, matches, plan, scratch, MEASURE_LINE)
        _measure_room(plan.choices[MEASURE_LINE], scratch.room)
        for channel in range(channel_count):
            _plan_channel(lines, matches, plan, scratch, channel, is_final)


@subkernel
def _measure_room(measure_choices: Ints, room: Ints) -> None:
    for measure in range(len(measure_choices) - 1, -1, -1):
        room[measure] = room[measure + 1] + 1 if measure_choices[measure] == LITERAL else 0


@subkernel
def _plan_channel(
    lines: Lines, matches: Matches, plan: Plan, scratch: _Scratch, channel: int, is_final: bool
) -> None:
    line = FIRST_CHANNEL_LINE + channel
    first_leaf, leaf_stop = int(lines.leaf_starts[channel]), int(lines.leaf_starts[channel + 1])
    measure_count = lines.shapes.shape[1]
    for measure in range(measure_count):
        is_needed = lines.shapes[line, measure] != 0 and scratch.room[measure] > 0
        plan.choices[line, measure] = LITERAL if is_needed else SKIPPED
    # The estimate is solved from the leaves up, and the final plan from the channel down.
    if is_final:
        _gather(plan, line, first_leaf, leaf_stop)
        _solve(lines, matches, plan, scratch, line)
    for leaf in range(first_leaf, leaf_stop):
        _plan_leaf(lines, matches, plan, scratch, leaf, line)
    _gather(plan, line, first_leaf, leaf_stop)
    if not is_final:
        _solve(lines, matches, plan, scratch, line)
    _account(lines, matches, plan, line)


@subkernel
def _plan_leaf(
    lines: Lines, matches: Matches, plan: Plan, scratch: _Scratch, leaf: int, parent: int
) -> None:
    sizes, parent_choices = lines.literal_sizes[leaf], plan.choices[parent]
    choices, spent = plan.choices[leaf], plan.spent[leaf]
    for measure in range(len(sizes)):
        spent[measure] = size = sizes[measure] if parent_choices[measure] == LITERAL else 0
        choices[measure] = LITERAL if size else SKIPPED
    fill(plan.open_cost[leaf], 0)
    _solve(lines, matches, plan, scratch, leaf)
    _account(lines, matches, plan, leaf)


@subkernel
def _gather(plan: Plan, line: int, first_child: int, child_stop: int) -> None:
    """Sum up the lines below, and add the barline or the channel marker."""
    spent, open_cost = plan.spent[line], plan.open_cost[line]
    for sums, rows in ((spent, plan.spent), (open_cost, plan.open_cost)):
        fill(sums, 0)
        for child in range(first_child, child_stop):
            row = rows[child]
            for measure in range(len(sums)):
                sums[measure] += row[measure]
    for measure in range(len(spent)):
        spent[measure] += (line == MEASURE_LINE) | (spent[measure] > 0)


@subkernel
def _account(lines: Lines, matches: Matches, plan: Plan, line: int) -> None:
    """Put the price of the line's references in place of what they cover."""
    for start in range(plan.choices.shape[1]):
        way = int(plan.choices[line, start])
        if way >= 0:
            length = int(plan.lengths[line, start])
            price = _price(lines, matches, line, start, way, length)
            plan.spent[line, start] = price
            for measure in range(start + 1, start + length):
                plan.spent[line, measure] = 0
                plan.open_cost[line, measure] = price


@subkernel
def _price(lines: Lines, matches: Matches, line: int, measure: int, way: int, length: int) -> int:
    is_channel = MEASURE_LINE < line < lines.leaf_starts[0]
    price = 2 if is_channel or lines.lane_drums[line] != ABSENT else 1  # these need a marker
    if length > 1 and way != RIFFED:
        price += 1
    if way == DOUBLED:
        source = matches.doubled_lines[line, measure]
        price += lines.anchors[line, measure] != lines.anchors[source, measure]
    return price + (way == TRANSPOSED)


@subkernel
def _solve(lines: Lines, matches: Matches, plan: Plan, scratch: _Scratch, line: int) -> None:
    """Turn LITERAL entries into references where that is shortest."""
    choices, lengths, spent = plan.choices[line], plan.lengths[line], plan.spent[line]
    stops, after, open_cost = scratch.stops, scratch.best_after_reference, plan.open_cost[line]
    count = 0
    for measure in range(len(choices)):
        if choices[measure] == LITERAL:
            stops[count] = measure
            count += 1
        scratch.stops_before[measure + 1] = count
    is_leaf = line >= lines.leaf_starts[0]
    best = after[count] = 0  # the fewest ids from a stop to the end
    for stop in range(count - 1, -1, -1):
        measure = stops[stop]
        offer = _Offer(_NEVER, SAME, 0)
        for way in range(WAY_COUNT):
            longest = min(matches.longest[line, measure, way], scratch.room[measure])
            if longest:
                offer = _better_offer(lines, matches, scratch, line, measure, way, longest, offer)
        literal = spent[measure] + best
        resumed = literal + open_cost[measure]
        best, after[stop] = min(offer.cost, literal), min(offer.cost, resumed)
        # A leaf's reference must save an id. A higher one also wins a tie.
        bid = offer.cost + 1 if is_leaf else offer.cost
        choices[measure] = offer.way if bid <= resumed else LITERAL
        lengths[measure], scratch.pays_alone[measure] = offer.length, bid <= literal
    _follow_path(stops[:count], choices, lengths, scratch.pays_alone)


@subkernel
def _better_offer(
    lines: Lines,
    matches: Matches,
    scratch: _Scratch,
    line: int,
    measure: int,
    way: int,
    longest: int,
    best: _Offer,
) -> _Offer:
    """The cheapest reference of this way that starts here, if it beats `best`.

    Among equals the earlier way wins, and then the longer reference.
    """
    shortest = 1
    if way == TRANSPOSED:
        if lines.anchors[line, measure] == ABSENT:
            return best
        shortest = MIN_TRANSPOSED_LENGTH
    elif way == SAME and matches.gaps[line, measure] > SINGLE_CELL_REACH:
        shortest = 2
    last_stop = scratch.stops[scratch.stops_before[measure + longest] - 1]
    length = last_stop - measure + 1
    while length >= shortest:
        cost = _price(lines, matches, line, measure, way, length)
        cost += scratch.best_after_reference[scratch.stops_before[measure + length]]
        if cost < best.cost:
            best = _Offer(cost, way, length)
        # Where a measure reference ends matters, since it ends all runs. For the others,
        # only the longest and the cheapest are worth weighing.
        length = length - 1 if line == MEASURE_LINE or length == 1 else 1
    return best


@subkernel
def _follow_path(stops: Ints, choices: Ints, lengths: Ints, pays_alone: Ints) -> None:
    """Keep the references on the shortest path from the first measure."""
    covered_until, follows_reference = 0, False
    for measure in stops:
        if measure < covered_until:
            choices[measure] = SKIPPED
        elif choices[measure] != LITERAL and (follows_reference or pays_alone[measure]):
            covered_until, follows_reference = measure + lengths[measure], True
        else:
            choices[measure], follows_reference = LITERAL, False

"""A walk through a vocabulary's trie that marks every path which can be read next."""

from typing import Any, NamedTuple

import numpy as np

from corpus.arrays import Bools
from corpus.kernel import lean_kernel, subkernel
from corpus.sampling.compass import can_stay_within, first_stray, values_within
from corpus.sampling.stack import Stack, copy_up, new_stack
from corpus.sampling.trie import Trie
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.defaults import HIGHEST_OFFSETS, full_form, implied_word
from corpus.tokenizer.effects import apply_word
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.ranges import NONE, Range
from corpus.tokenizer.reader import is_spelt
from corpus.tokenizer.rules import allowed_values
from corpus.tokenizer.spelling import read_id, split_word
from corpus.tokenizer.state import Song
from corpus.tokenizer.vocabulary import Group

type Level = Any
_LEVEL = np.dtype(
    [
        (name, np.int64)
        for name in (
            "next",  # the child to try
            "stop",
            "slot",  # the state after the path so far
            "stray",  # see `first_stray`; ABSENT until it is needed
            "family",  # of the children being tried, to which the following belong
            "ready",  # the slot of the state after the words that they imply
            "full",  # see `full_form`
            "origin",
            "lowest",
            "highest",
        )
    ]
)


class Walk(NamedTuple):
    stack: Stack
    levels: np.ndarray


class Limits(NamedTuple):
    """What narrows the rules of the language."""

    usable: Bools  # by base id
    compasses: np.ndarray  # one, or none if pitches are free


def new_walk(trie: Trie, channel_count: int) -> Walk:
    return Walk(new_stack(2 * trie.depth + 4, channel_count), np.empty(trie.depth + 1, _LEVEL))


@lean_kernel
def mark_readable(
    own: np.ndarray, songs: np.ndarray, trie: Trie, limits: Limits, walk: Walk, marks: Bools
) -> None:
    """Marks the nodes, which must be clear, that can follow a reader's own state."""
    (stack, levels), song, children = walk, songs[0], trie.first_children
    states = stack.states
    states[0], depth = own[0], 0
    _enter(levels[0], children[0], children[1], 0)
    while depth >= 0:
        level = levels[depth]
        if level.next == level.stop:
            depth -= 1
            continue
        node, more_count = level.next, states[level.slot].more_count
        token, level.next = trie.tokens[node], node + 1
        if not limits.usable[token]:
            continue
        family, value = read_id(token, more_count)
        if family != level.family:
            _prepare(level, stack, song, limits, family)
        is_more = family == v.MORE
        if not (
            is_more or (level.lowest <= value <= level.highest and is_spelt(token, more_count))
        ):
            continue
        has_children = children[node] < children[node + 1]
        may_stray = len(limits.compasses) > 0 and level.full in (v.HARMONY, v.DOUBLE)
        if not (has_children or may_stray or is_more):
            marks[node] = True
            continue
        slot = level.ready
        if level.next < level.stop:  # the last child needs no copy
            slot = copy_up(stack, slot)
        if is_more:
            states[slot].more_count += 1
            _enter(levels[depth + 1], 0, 0, slot)
            if not _can_follow_more(levels[depth + 1], stack, song, limits):
                continue
        else:
            apply_word(states[slot], song, level.full, level.origin + value)
            if may_stray and not can_stay_within(limits.compasses[0], states[slot], song):
                continue
        marks[node], depth = True, depth + 1
        _enter(levels[depth], children[node], children[node + 1], slot)


@subkernel
def _enter(level: Level, first_child: int, stop: int, slot: int) -> None:
    level.next, level.stop, level.slot = first_child, stop, slot
    level.family = level.stray = ABSENT


@lean_kernel
def _prepare(level: Level, stack: Stack, song: Song, limits: Limits, family: int) -> None:
    """Read the words that ids of this family imply, and find the values that they may have."""
    states, level.family, level.ready = stack.states, family, level.slot
    level.full, level.origin = full_form(states[level.slot].context, family)
    level.lowest, level.highest = NONE
    while True:
        implied = implied_word(states[level.ready].context, level.full)
        next_family, value = (level.full, 0) if implied == ABSENT else split_word(implied)
        lowest, highest = _values(level, stack, song, limits, next_family)
        if implied == ABSENT:
            break
        if not lowest <= value <= highest:
            return
        if level.ready == level.slot:
            level.ready = copy_up(stack, level.slot)
        apply_word(states[level.ready], song, next_family, value)
        states[level.ready].more_count = states[level.slot].more_count
    if level.full != family:
        lowest = max(lowest - level.origin, v.LOWEST[family])
        highest = min(highest - level.origin, HIGHEST_OFFSETS[family])
    level.lowest, level.highest = lowest, highest


@subkernel
def _values(level: Level, stack: Stack, song: Song, limits: Limits, family: int) -> Range:
    state = stack.states[level.ready]
    lowest, highest = allowed_values(state, song, family)
    if lowest > highest or len(limits.compasses) == 0 or state.measure == ABSENT:
        return lowest, highest
    ends_notes = v.GROUP[family] == Group.EXPRESSION and state.last_expression == v.PAD
    if not (ends_notes or v.CLOSES_CELL[family]):
        floor, ceiling = values_within(limits.compasses[0], state, song, family)
        return max(lowest, floor), min(highest, ceiling)
    if level.stray == ABSENT:
        level.stray = first_stray(limits.compasses[0], stack, level.slot, song)
    if family == v.CHANNEL:
        return lowest, min(highest, level.stray)
    return (lowest, highest) if level.stray == state.channel_count else NONE


@subkernel
def _can_follow_more(level: Level, stack: Stack, song: Song, limits: Limits) -> bool:
    """Whether a usable id spells an allowed value after the `more` ids so far, or further ones."""
    more_count = stack.states[level.slot].more_count
    for family in range(v.FAMILY_COUNT):
        if not v.TAKES_MORE[family]:
            continue
        _prepare(level, stack, song, limits, family)
        stride, first = v.STRIDES[family], v.FIRST_IDS[family]
        upward = level.highest >= max(v.LOWEST[family], 0) + more_count * stride
        if level.lowest > level.highest or not (upward or level.lowest < -more_count * stride):
            continue
        for token in range(first, first + v.HIGHEST[family] - v.LOWEST[family] + 1):
            value = read_id(token, more_count)[1]
            near, far = (
                (-level.highest, -level.lowest) if value < 0 else (level.lowest, level.highest)
            )
            size = abs(value) + max(0, -((abs(value) - near) // stride)) * stride
            if size <= far and limits.usable[token] and is_spelt(token, more_count):
                return True
    return False


@lean_kernel
def can_follow_more(own: np.ndarray, songs: np.ndarray, limits: Limits, walk: Walk) -> bool:
    walk.stack.states[0] = own[0]
    _enter(walk.levels[0], 0, 0, 0)
    return _can_follow_more(walk.levels[0], walk.stack, songs[0], limits)

"""The states through which a walk of the trie passes, and a quick way to copy one.

A state has room for the most channels that a song may have. Copying all of it for each id that
is tried would take nearly half of a mask's time.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs
from corpus.kernel import subkernel
from corpus.limits import MAX_CHANNELS
from corpus.tokenizer.state import LANE_RUNS, STATE

_WORD_BYTES, _BLOCK_WORDS = 8, 8
_BLOCK = np.dtype([("words", np.int64, _BLOCK_WORDS)])
_BLOCK_STARTS = STATE.itemsize // _WORD_BYTES - _BLOCK_WORDS + 1


class Stack(NamedTuple):
    """Each level of a walk has a slot, and may overwrite all above."""

    states: np.ndarray
    blocks: np.ndarray  # the same memory, by slot and by the word at which a block begins
    live_blocks: Longs


def new_stack(size: int, channel_count: int) -> Stack:
    """For songs of at most so many channels."""
    states = np.zeros(size, STATE)
    blocks = np.ndarray((size, _BLOCK_STARTS), _BLOCK, states, 0, (STATE.itemsize, _WORD_BYTES))
    return Stack(states, blocks, _live_blocks(channel_count))


@cache
def _live_blocks(channel_count: int) -> Longs:
    """They cover a state, apart from what belongs to later channels."""
    words = np.full(STATE.itemsize // _WORD_BYTES, -1, np.int64)
    state = words.view(STATE)[0]
    context = state["context"]
    by_channel = [context["octs"], context["channels_due"]]
    by_channel += [state["run_sources"], state["run_semitones"]]
    by_channel += [state["run_stops"][:LANE_RUNS], state["run_distances"][:LANE_RUNS]]
    for values in by_channel:
        values.reshape(-1, MAX_CHANNELS)[:, channel_count:] = 0
    starts = np.flatnonzero(words) // _BLOCK_WORDS * _BLOCK_WORDS
    return np.unique(np.minimum(starts, _BLOCK_STARTS - 1))


@subkernel
def copy_up(stack: Stack, slot: int) -> int:
    """Copy a state to the next slot, and return that."""
    source, target = stack.blocks[slot], stack.blocks[slot + 1]
    for start in stack.live_blocks:
        target[np.uint64(start)] = source[np.uint64(start)]
    return slot + 1

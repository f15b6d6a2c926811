"""Words that go without saying, and so cost no id. Text spells them out all the same.

They are the next channel's marker, a channel's unchanged `oct`, a pattern's `s_0`, and `t_0.00`
before a `ts`. The following word gives each of them away, whatever the music.
"""

from typing import Any, TypeAlias

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.limits import MAX_CHANNELS
from corpus.score.model import BASS
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spelling import MAX_VALUE, MIN_VALUE, read_id, split_word, word

Context: TypeAlias = Any
CONTEXT = np.dtype(
    [
        ("last", np.int32),  # the family of the last word
        ("channel_count", np.int32),
        ("bass_channel", np.int32),
        ("channel", np.int32),
        ("has_onset", np.int32),  # in this cell or lane
        ("octs", np.int32, MAX_CHANNELS),  # each channel's last `oct` word
    ]
)
FRESH_CONTEXT = np.array([(v.PAD, 0, ABSENT, ABSENT, False, ABSENT)], CONTEXT)
_MOST_WORDS_PER_ID = 3


@subkernel
def implied_word(context: Context, family: int) -> int:
    """The word to supply before one of this family, or ABSENT. It may imply another in turn."""
    last, channel = context.last, context.channel
    if family in (v.NOTE, v.TIME, v.TIME_SHIFT):
        if last in (v.CHANNEL, v.ROOT, v.REL, v.HARMONY, v.LENGTH):
            return word(v.FIRST_NOTE, 0)
        return word(v.TIME, 0) if family == v.TIME_SHIFT and not context.has_onset else ABSENT
    if family == v.REL and last in (v.OCT, v.ROOT, v.REL):
        return ABSENT
    if last in (v.CHANNEL, v.DRUM):
        is_bag_next = family == v.REL and 0 <= channel < MAX_CHANNELS
        return int(context.octs[channel]) if is_bag_next else ABSENT
    if family == v.DRUM:
        return word(v.CHANNEL, 0) if channel == ABSENT else ABSENT
    if family == v.BASS_NOTE:
        return word(v.CHANNEL, context.bass_channel) if channel < context.bass_channel else ABSENT
    if family in (v.OCT, v.ROOT, v.REL, v.HARMONY) or v.REPEAT <= family <= v.TRANSPOSE:
        return word(v.CHANNEL, channel + 1)
    return ABSENT


@subkernel
def note_word(context: Context, family: int, value: int) -> None:
    context.last = family
    if family in (v.TIME, v.CHANNEL, v.DRUM):
        context.has_onset = family == v.TIME
    if family == v.CHANNEL:
        context.channel = value
    elif family in (v.BAR, v.MEASURE):
        context.channel = ABSENT
    elif family == v.OCT and 0 <= context.channel < MAX_CHANNELS:
        context.octs[context.channel] = word(family, value)
    elif family == v.ROLE:
        if value == BASS:
            context.bass_channel = context.channel_count
        context.channel_count += 1


def abbreviate(words: Ints) -> Ints:
    """Drop, in place, the words that go without saying."""
    return words[: _abbreviate(words, FRESH_CONTEXT.copy())]


@lean_kernel
def _abbreviate(words: Ints, contexts: np.ndarray) -> int:
    context, count, last_kept = contexts[0], 0, v.PAD
    for place in range(len(words)):
        packed = words[place]
        family, value = split_word(packed)
        following = split_word(words[place + 1])[0] if place + 1 < len(words) else v.PAD
        # Without its `oct`, a bag would run into one that ends the cell before.
        is_divider = family == v.OCT and last_kept in (v.OCT, v.ROOT, v.REL)
        if is_divider or implied_word(context, following) != packed:
            words[count], last_kept = packed, family
            count += 1
        note_word(context, family, value)
    return count


def full_words(ids: Longs) -> Ints:
    """All the words that some ids of the vocabulary stand for."""
    words = np.empty(_MOST_WORDS_PER_ID * len(ids), np.int32)
    return words[: _expand(ids, FRESH_CONTEXT.copy(), words)]


@lean_kernel
def _expand(ids: Longs, contexts: np.ndarray, words: Ints) -> int:
    context, count, more_count = contexts[0], 0, 0
    for token in ids:
        if token == v.MORE_ID:
            more_count += 1
            continue
        family, value = read_id(token, more_count)
        value, more_count, implied = min(max(value, MIN_VALUE), MAX_VALUE), 0, 0
        while implied != ABSENT:
            implied = implied_word(context, family)
            words[count] = word(family, value) if implied == ABSENT else implied
            note_word(context, *split_word(words[count]))
            count += 1
    return count

"""Words that go without saying, and so cost no id or a commoner one. Text spells them all out.

Without an id are the marker of the channel that is due, a channel's unchanged `oct`, a pattern's
`s_0`, and `t_0.00` before a `ts`. The following word gives each of them away, whatever the music.
Short forms count from the context, so that BPE meets the same ids in different songs.
"""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel, subkernel
from corpus.limits import MAX_CHANNELS
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.context import Context, due_channel, due_lane, fresh_contexts, note_word
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spelling import MAX_VALUE, MIN_VALUE, read_id, split_word, word
from corpus.tokenizer.vocabulary import Group

_MOST_WORDS_PER_ID = 3

_SHORT_FAMILIES = np.arange(v.FAMILY_COUNT)
for _short in np.flatnonzero(v.GROUP == Group.SHORT_FORM):
    _SHORT_FAMILIES[v.FULL_FAMILY[_short]] = _short
HIGHEST_OFFSETS = np.where(v.TAKES_MORE, MAX_VALUE, 0)


@subkernel
def implied_word(context: Context, family: int) -> int:
    """The word to supply before one of this family, or ABSENT. It may imply another in turn."""
    last, channel = context.last, context.channel
    if family in (v.NOTE, v.TIME, v.TIME_SHIFT):
        if last in (v.CHANNEL, v.ROOT, v.REL, v.HARMONY, v.LENGTH):
            return word(v.FIRST_NOTE, 0)
        return word(v.TIME, 0) if family == v.TIME_SHIFT and not context.has_onset else ABSENT
    if family == v.REL and v.GROUP[last] == Group.BAG:
        return ABSENT
    if last in (v.CHANNEL, v.DRUM):
        is_bag_next = family == v.REL and 0 <= channel < MAX_CHANNELS
        return int(context.octs[channel]) if is_bag_next else ABSENT
    if family == v.DRUM:
        return word(v.CHANNEL, 0) if channel == ABSENT else ABSENT
    if family == v.BASS_NOTE:
        return word(v.CHANNEL, context.bass_channel) if channel < context.bass_channel else ABSENT
    if v.GROUP[family] == Group.BAG or family == v.HARMONY:
        above = max(channel, context.kit_channel, context.bass_channel) + 1
    elif v.FILLS_CELL[family]:
        above = channel + 1
    else:
        return ABSENT
    return word(v.CHANNEL, due_channel(context, above))


@subkernel
def full_form(context: Context, family: int) -> tuple[int, int]:
    """The family that an id's family stands for, and the value from which it counts."""
    if family == v.FIRST_NOTE and v.GROUP[context.last] == Group.TIME:
        return v.NOTE, -context.place
    if v.GROUP[family] != Group.SHORT_FORM:
        return family, 0
    origin = context.distance
    if family == v.UP:
        if context.last not in (v.ROOT, v.REL):
            return v.MORE, 0  # which is no word, so no rule allows it
        origin = context.rel
    elif family == v.SKIP:
        origin = context.channel + 1
    elif family == v.NEXT_DRUM:
        origin = due_lane(context)
    return v.FULL_FAMILY[family], origin


@subkernel
def _short_form(context: Context, family: int, value: int, following: int) -> int:
    short = v.FIRST_NOTE if family == following == v.NOTE else _SHORT_FAMILIES[family]
    if short == family:
        return word(family, value)
    full, origin = full_form(context, short)
    is_short = full == family and v.LOWEST[short] <= value - origin <= HIGHEST_OFFSETS[short]
    return word(short, value - origin) if is_short else word(family, value)


@lean_kernel
def abbreviate(words: Ints, contexts: np.ndarray) -> int:
    """Drop or shorten, in place, the words that go without saying. Returns how many are left."""
    context, count, last_kept = contexts[0], 0, v.PAD
    for place in range(len(words)):
        packed = words[place]
        family, value = split_word(packed)
        following = split_word(words[place + 1])[0] if place + 1 < len(words) else v.PAD
        # Without its `oct`, a bag would run into one that ends the cell before.
        is_needed = not v.MAY_BE_IMPLIED[family] or (
            family == v.OCT and v.GROUP[last_kept] == Group.BAG
        )
        if is_needed or implied_word(context, following) != packed:
            words[count], last_kept = _short_form(context, family, value, following), family
            count += 1
        note_word(context, family, value)
    return count


def full_words(ids: Longs) -> Ints:
    """All the words that some ids of the vocabulary stand for."""
    words = np.empty(_MOST_WORDS_PER_ID * len(ids), np.int32)
    return words[: _expand(ids, fresh_contexts(), words)]


@lean_kernel
def _expand(ids: Longs, contexts: np.ndarray, words: Ints) -> int:
    context, count, more_count = contexts[0], 0, 0
    for token in ids:
        if token == v.MORE_ID:
            more_count += 1
            continue
        family, value = read_id(token, more_count)
        family, origin = full_form(context, family)
        value, more_count, implied = min(max(origin + value, MIN_VALUE), MAX_VALUE), 0, 0
        while implied != ABSENT:
            implied = implied_word(context, family)
            words[count] = word(family, value) if implied == ABSENT else implied
            note_word(context, *split_word(words[count]))
            count += 1
    return count

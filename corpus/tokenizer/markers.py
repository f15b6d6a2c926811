"""When a channel marker goes without saying. It does for over half of all written cells."""

from corpus.arrays import Ints
from corpus.kernel import lean_kernel, subkernel
from corpus.score.model import BASS, DRUMS
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spelling import split_word


@subkernel
def implied_channel(family: int, previous: int, roles: Ints, channel_count: int) -> int:
    """The channel of the cell that a word opens without a marker, or ABSENT if it opens none.

    `previous` is the last channel written in this measure.
    """
    channel = previous + 1
    if family == v.BASS_NOTE:
        channel = 1 if roles[0] == DRUMS else 0
        is_opening = previous < channel < channel_count and roles[channel] == BASS
    elif family == v.DRUM:
        is_opening = channel == 0 and roles[0] == DRUMS
    else:
        is_cell_reference = v.REPEAT <= family <= v.TRANSPOSE
        is_bag = family in (v.OCT, v.ROOT, v.HARMONY)
        is_opening = channel < channel_count and (is_bag or is_cell_reference)
    return channel if is_opening else ABSENT


@lean_kernel
def drop_implied_markers(words: Ints, roles: Ints) -> int:
    """Close up the words in place, and return how many are left."""
    count, previous = 0, ABSENT
    for place in range(len(words)):
        family, value = split_word(words[place])
        if family == v.BAR:
            previous = ABSENT
        elif family == v.CHANNEL:
            implied = implied_channel(split_word(words[place + 1])[0], previous, roles, len(roles))
            previous = value
            if implied == value:
                continue
        words[count] = words[place]
        count += 1
    return count

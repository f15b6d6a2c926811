"""What the words so far lead one to expect. It follows from the words alone, without their notes.

A channel or drum lane is due in the measure after its last written cell, or after its run.
"""

from typing import Any

import numpy as np

from corpus.kernel import subkernel
from corpus.limits import MAX_CHANNELS
from corpus.score.model import BASS, DRUMS, PITCH_COUNT
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.spelling import word
from corpus.tokenizer.vocabulary import Group

type Context = Any

CONTEXT = np.dtype(
    [
        ("last", np.int32),  # the family of the last word
        ("channel_count", np.int32),
        ("kit_channel", np.int32),
        ("bass_channel", np.int32),
        ("bars", np.int32),  # measures that open with `bar`; the others take no time here
        ("channel", np.int32),
        ("lane", np.int32),
        ("has_onset", np.int32),  # in this cell or lane
        ("rel", np.int32),  # the last note of a bag
        ("place", np.int32),  # in the bag, of the last chord's lowest note
        ("distance", np.int32),  # the last reference's, of those that state one
        ("octs", np.int32, MAX_CHANNELS),  # each channel's last `oct` word
        ("channels_due", np.int16, MAX_CHANNELS),  # as a count of `bars`
        ("lanes_due", np.int16, PITCH_COUNT),
    ]
)
FRESH_CONTEXT = np.zeros(1, CONTEXT)
for _name in ("kit_channel", "bass_channel", "channel", "lane", "octs"):
    FRESH_CONTEXT[_name] = ABSENT
_FRESH_BYTES = FRESH_CONTEXT.tobytes()


def fresh_contexts() -> np.ndarray:
    """An array of one. NumPy's own `copy` would go field by field, at ten times the cost."""
    return np.frombuffer(bytearray(_FRESH_BYTES), CONTEXT)


@subkernel
def due_channel(context: Context, lowest: int) -> int:
    """The first channel from `lowest` on that is due in this measure, or else `lowest`."""
    for channel in range(max(lowest, 0), context.channel_count):
        if context.channels_due[channel] == context.bars:
            return channel
    return lowest


@subkernel
def due_lane(context: Context) -> int:
    """The next drum that is due in this measure, or else a number that is no drum."""
    for drum in range(max(context.lane + 1, 0), PITCH_COUNT):
        if context.lanes_due[drum] == context.bars:
            return drum
    return PITCH_COUNT


@subkernel
def note_word(context: Context, family: int, value: int) -> None:
    last, context.last = context.last, family
    if family in (v.NOTE, v.TIME, v.TIME_SHIFT):
        context.place += value * (family == v.NOTE and v.GROUP[last] == Group.TIME)
        context.has_onset |= family == v.TIME
        return
    if family == v.FIRST_NOTE:
        context.place = value
    elif family in (v.ROOT, v.REL):
        context.rel = value if family == v.REL else 0
    elif family == v.OCT and 0 <= context.channel < MAX_CHANNELS:
        context.octs[context.channel] = word(family, value)
    elif family == v.ROLE:
        context.kit_channel = context.channel_count if value == DRUMS else context.kit_channel
        context.bass_channel = context.channel_count if value == BASS else context.bass_channel
        context.channel_count = min(context.channel_count + 1, MAX_CHANNELS)
    elif family in (v.BAR, v.MEASURE):
        _note_measure(context, family)
    elif family in (v.CHANNEL, v.DRUM):
        context.channel = value if family == v.CHANNEL else context.channel
        context.lane, context.has_onset = value if family == v.DRUM else ABSENT, False
    if v.STATES_DISTANCE[family]:
        context.distance = value
    has_length = family == v.RIFF or (family == v.LENGTH and v.FILLS_CELL[last])
    if has_length or family in (v.CHANNEL, v.DRUM, v.REPEAT):
        _postpone(context, context.bars + (value if has_length else 1), family != v.CHANNEL)


@subkernel
def _note_measure(context: Context, family: int) -> None:
    context.channel = context.lane = ABSENT
    if family == v.BAR:
        context.bars += 1
        return
    # A measure reference ends all runs.
    for channel in range(MAX_CHANNELS):
        context.channels_due[channel] = min(context.channels_due[channel], context.bars + 1)
    for drum in range(PITCH_COUNT):
        context.lanes_due[drum] = min(context.lanes_due[drum], context.bars + 1)


@subkernel
def _postpone(context: Context, bars: int, covers_lanes: bool) -> None:
    """Make the open lane or cell due later. A run of the whole kit takes its lanes along."""
    if 0 <= context.lane < PITCH_COUNT:
        context.lanes_due[context.lane] = bars
    elif 0 <= context.channel < MAX_CHANNELS:
        context.channels_due[context.channel] = bars
        for drum in range(PITCH_COUNT * (covers_lanes and context.channel == context.kit_channel)):
            if context.bars <= context.lanes_due[drum] < bars:
                context.lanes_due[drum] = bars

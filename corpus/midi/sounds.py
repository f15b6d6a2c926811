"""Which program each channel plays over time, and when it plays drums."""

import numpy as np

from corpus.arrays import Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.records import (
    BANK,
    CHANNEL,
    CHANNELS_PER_PORT,
    DRUM_MODE,
    GM2,
    PROGRAM,
    RESET,
    SOUND,
    XG,
    Row,
    Rows,
)

_START = np.int64(0)
DRUM_CHANNEL = 9
GM2_DRUM_BANK, GM2_MELODY_BANK = 120, 121
XG_EFFECTS_BANK = 126  # kits of sound effects; bank 127 holds the drum kits


@allocating
def find_sounds(
    events: Rows, order: Longs, channel_count: int, standards: int
) -> tuple[Rows, Longs]:
    """Every channel's first sound and changes of sound, and their order by channel and time."""
    # A reset changes only channels that an earlier event changed, so two rows per event suffice.
    sounds = np.empty(channel_count + 2 * len(events), SOUND)
    count = _follow_events(events, order, standards, np.empty(channel_count, CHANNEL), sounds)
    places, by_channel = zeros(channel_count + 1, np.int64), np.empty(count, np.int64)
    for row in range(count):
        places[sounds[row].channel + 1] += 1
    for number in range(channel_count):
        places[number + 1] += places[number]
    for row in range(count):
        by_channel[places[sounds[row].channel]] = row
        places[sounds[row].channel] += 1
    return sounds, by_channel


@subkernel
def _follow_events(events: Rows, order: Longs, standards: int, channels: Rows, sounds: Rows) -> int:
    for number in range(len(channels)):
        channel = channels[number]
        channel.bank = channel.program = 0
        channel.drum_mode = channel.is_drum = number % CHANNELS_PER_PORT == DRUM_CHANNEL
        _record(sounds[number], number, channel, _START)
    count = len(channels)
    for place in range(len(order)):
        event = events[order[place]]
        reach = CHANNELS_PER_PORT if event.kind == RESET else 1
        for number in range(event.channel + 0, event.channel + reach):
            if _apply(event, number, channels[number], standards):
                _record(sounds[count], number, channels[number], event.tick)
                count += 1
    return count


@subkernel
def _apply(event: Row, number: int, channel: Row, standards: int) -> bool:
    """Change a channel as a synthesizer would. Tell whether it now sounds different."""
    program, is_drum = channel.program, channel.is_drum
    if event.kind == BANK:
        channel.bank = event.value  # it waits for the next program change
    elif event.kind == PROGRAM:
        channel.program = event.value
        channel.is_drum = _selects_drums(channel, standards)
    elif event.kind == DRUM_MODE:
        channel.drum_mode = channel.is_drum = event.value != 0
    elif event.kind == RESET:
        # The program stays: a reset that comes after it is a slip, and no wish for pianos.
        channel.bank = 0
        channel.drum_mode = channel.is_drum = number % CHANNELS_PER_PORT == DRUM_CHANNEL
    return bool(channel.program != program or channel.is_drum != is_drum)


@subkernel
def _selects_drums(channel: Row, standards: int) -> bool:
    """A bank has its special meaning only under its own standard, which is GM2 by default."""
    if standards & XG and channel.bank >= XG_EFFECTS_BANK:
        return True
    if (standards & GM2 or not standards) and GM2_DRUM_BANK <= channel.bank <= GM2_MELODY_BANK:
        return bool(channel.bank == GM2_DRUM_BANK)
    return bool(channel.drum_mode)


@subkernel
def _record(sound: Row, number: int, channel: Row, tick: np.int64) -> None:
    sound.tick = tick
    sound.channel = number
    sound.program = channel.program
    sound.is_drum = channel.is_drum

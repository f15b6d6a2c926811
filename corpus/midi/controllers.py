"""The meaning of controllers."""

import numpy as np

from corpus.kernel import subkernel
from corpus.midi.messages import read_shift
from corpus.midi.records import BANK, IRRELEVANT, PAN, PEDAL, TUNING, VOLUME, Row

BANK_SELECT, DATA_ENTRY, CHANNEL_VOLUME, PANORAMA, SUSTAIN = 0, 6, 7, 10, 64
NRPN_LOW, RPN_LOW, RPN_HIGH, RESET_CONTROLLERS = 98, 100, 101, 121
_COARSE_TUNING = 2  # the low half of its number; the high one is 0
_EVENTS = np.full(128, IRRELEVANT)
_EVENTS[[BANK_SELECT, CHANNEL_VOLUME, PANORAMA, SUSTAIN]] = BANK, VOLUME, PAN, PEDAL


@subkernel
def read_controller(number: int, value: int, midi_channel: int, scan: Row) -> tuple[int, int, int]:
    """An event as (kind, MIDI channel, value)."""
    low, high = 1 << 2 * midi_channel, 2 << 2 * midi_channel
    if number == RPN_LOW:
        scan.tuning_chosen = scan.tuning_chosen & ~low | low * (value == _COARSE_TUNING)
    elif number == RPN_HIGH:
        scan.tuning_chosen = scan.tuning_chosen & ~high | high * (value == 0)
    elif NRPN_LOW <= number < RPN_LOW:
        scan.tuning_chosen &= ~(low | high)
    elif number == RESET_CONTROLLERS:
        scan.tuning_chosen &= ~(low | high)
        return PEDAL, midi_channel, 0
    elif number == DATA_ENTRY and scan.tuning_chosen & (low | high) == low | high:
        return read_shift(TUNING, midi_channel, value, scan)
    return _EVENTS[number], midi_channel, value

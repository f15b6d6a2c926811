"""The meaning of the messages that are not notes.

Each function returns an event as (kind, MIDI channel, value), and most are IRRELEVANT.
"""

from corpus.arrays import Bytes
from corpus.kernel import subkernel
from corpus.midi import repairs
from corpus.midi.model import MAX_DENOMINATOR
from corpus.midi.records import (
    CHANNELS_PER_PORT,
    DRUM_MODE,
    GM,
    GM2,
    GS,
    IRRELEVANT,
    MARKER,
    MARKER_ROOM,
    METER,
    RESET,
    TEMPO,
    XG,
    Row,
)

TRACK_NAME, MARKER_TEXT, PORT, END_OF_TRACK = 0x03, 0x06, 0x21, 0x2F
SET_TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x51, 0x58, 0x59
ROLAND, YAMAHA, UNIVERSAL = 0x41, 0x43, 0x7E
MAX_DENOMINATOR_EXPONENT = MAX_DENOMINATOR.bit_length() - 1


@subkernel
def big_endian(data: Bytes, start: int, stop: int) -> int:
    value = 0
    for position in range(start, stop):
        value = value << 8 | data[position]
    return value


@subkernel
def read_meta(
    data: Bytes, kind: int, start: int, length: int, scan: Row, track: Row
) -> tuple[int, int, int]:
    if kind == SET_TEMPO:
        tempo = big_endian(data, start, start + 3) if length >= 3 else 0
        if tempo > 0:
            return TEMPO, 0, tempo
        scan.repairs |= repairs.BAD_TEMPO
    elif kind == TIME_SIGNATURE:
        if length >= 2 and data[start] > 0 and data[start + 1] <= MAX_DENOMINATOR_EXPONENT:
            return METER, 0, big_endian(data, start, start + 2)
        scan.repairs |= repairs.BAD_METER
    elif kind == KEY_SIGNATURE:
        # The count of sharps is a signed byte, from -7 to 7.
        if length < 2 or 7 < data[start] < 256 - 7 or data[start + 1] > 1:
            scan.repairs |= repairs.BAD_KEY
    elif kind == MARKER_TEXT:
        return MARKER, 0, start * MARKER_ROOM + min(length, MARKER_ROOM - 1)
    elif kind == PORT and length >= 1:
        scan.first_channel = data[start] * CHANNELS_PER_PORT
        if data[start] > scan.last_port:
            scan.last_port = data[start]
    elif kind == TRACK_NAME and track.name_start == track.name_stop:
        track.name_start = start
        track.name_stop = start + length
    return IRRELEVANT, 0, 0


@subkernel
def read_sysex(data: Bytes, start: int, length: int, scan: Row) -> tuple[int, int, int]:
    """Pick out the resets, and the messages that turn a part into drums or back."""
    if length >= 4 and data[start] == UNIVERSAL and data[start + 2] == 0x09:  # GM on or off
        scan.standards |= GM2 if data[start + 3] == 0x03 else GM
        return RESET, 0, 0
    if length >= 8 and data[start] == ROLAND and big_endian(data, start + 2, start + 4) == 0x4212:
        scan.standards |= GS
        address = big_endian(data, start + 4, start + 7)
        if address == 0x40007F or address == 0x00007F:
            return RESET, 0, 0
        if address & 0xFFF0FF == 0x401015:
            # GS numbers its parts in the order of the channels 10, 1 to 9, 11 to 16.
            part = address >> 8 & 0xF
            midi_channel = 9 if part == 0 else part - 1 if part <= 9 else part
            return DRUM_MODE, midi_channel, big_endian(data, start + 7, start + 8)
    if length >= 7 and data[start] == YAMAHA and data[start + 2] == 0x4C:
        scan.standards |= XG
        address = big_endian(data, start + 3, start + 6)
        if 0x00007E <= address <= 0x00007F:
            return RESET, 0, 0
        if address & 0xFFF0FF == 0x080007:
            return DRUM_MODE, address >> 8 & 0xF, big_endian(data, start + 6, start + 7)
    return IRRELEVANT, 0, 0

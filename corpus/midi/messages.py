"""The meaning of the messages that are not notes.

Each function returns an event as (kind, MIDI channel, value), and most are IRRELEVANT.
"""

from corpus.arrays import Bytes
from corpus.kernel import subkernel
from corpus.midi import repairs
from corpus.midi.model import MAX_DENOMINATOR
from corpus.midi.records import (
    DRUM_MODE,
    GM,
    GM2,
    GS,
    IRRELEVANT,
    MARKER,
    MARKER_ROOM,
    MASTER_SHIFT,
    METER,
    PART_SHIFT,
    RESET,
    SHARPS,
    TEMPO,
    XG,
    Row,
)

TRACK_NAME, MARKER_TEXT, END_OF_TRACK = 0x03, 0x06, 0x2F
SET_TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x51, 0x58, 0x59
ROLAND, YAMAHA, UNIVERSAL, REAL_TIME = 0x41, 0x43, 0x7E, 0x7F
_UNSHIFTED, _WIDEST_SHIFT = 64, 24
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
        else:
            return SHARPS, 0, (data[start] + 7) % 256 - 7
    elif kind == MARKER_TEXT:
        return MARKER, 0, start * MARKER_ROOM + min(length, MARKER_ROOM - 1)
    elif kind == TRACK_NAME and track.name_start == track.name_stop:
        track.name_start = start
        track.name_stop = start + length
    return IRRELEVANT, 0, 0


@subkernel
def read_shift(kind: int, midi_channel: int, byte: int, scan: Row) -> tuple[int, int, int]:
    """Synthesizers ignore a shift of over two octaves."""
    semitones = byte - _UNSHIFTED
    if abs(semitones) > _WIDEST_SHIFT:
        return IRRELEVANT, 0, 0
    scan.is_tuned |= semitones != 0
    return kind, midi_channel, semitones


@subkernel
def read_sysex(data: Bytes, start: int, length: int, scan: Row) -> tuple[int, int, int]:
    """Pick out the resets, the shifts of key, and the messages that turn drums on or off."""
    if length >= 4 and data[start] == UNIVERSAL and data[start + 2] == 0x09:  # GM on or off
        scan.standards |= GM2 if data[start + 3] == 0x03 else GM
        return RESET, 0, 0
    if length >= 6 and data[start] == REAL_TIME and big_endian(data, start + 2, start + 4) == 0x404:
        return read_shift(MASTER_SHIFT, 0, data[start + 5] + 0, scan)
    if length >= 8 and data[start] == ROLAND and big_endian(data, start + 2, start + 4) == 0x4212:
        scan.standards |= GS
        address = big_endian(data, start + 4, start + 7)
        if address == 0x40007F or address == 0x00007F:
            return RESET, 0, 0
        # GS numbers its parts in the order of the channels 10, 1 to 9, 11 to 16.
        part, value = address >> 8 & 0xF, data[start + 7] + 0
        midi_channel = 9 if part == 0 else part - 1 if part <= 9 else part
        if address & 0xFFF0FF == 0x401015:
            return DRUM_MODE, midi_channel, value
        if address & 0xFFF0FF == 0x401016:
            return read_shift(PART_SHIFT, midi_channel, value, scan)
        if address == 0x400005:
            return read_shift(MASTER_SHIFT, 0, value, scan)
    if length >= 7 and data[start] == YAMAHA and data[start + 2] == 0x4C:
        scan.standards |= XG
        address = big_endian(data, start + 3, start + 6)
        if 0x00007E <= address <= 0x00007F:
            return RESET, 0, 0
        midi_channel, value = address >> 8 & 0xF, data[start + 6] + 0
        if address & 0xFFF0FF == 0x080007:
            return DRUM_MODE, midi_channel, value
        if address & 0xFFF0FF == 0x080008:
            return read_shift(PART_SHIFT, midi_channel, value, scan)
        if address == 0x000006:
            return read_shift(MASTER_SHIFT, 0, value, scan)
    return IRRELEVANT, 0, 0

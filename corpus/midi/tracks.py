"""One track's bytes to notes and events."""

from corpus.arrays import Bytes
from corpus.kernel import lean_kernel
from corpus.limits import MAX_NOTES
from corpus.midi import repairs
from corpus.midi.messages import END_OF_TRACK, read_meta, read_sysex
from corpus.midi.records import BANK, IRRELEVANT, NONE, PROGRAM, Row, Rows

NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM_CHANGE, PRESSURE = 0x80, 0x90, 0xB0, 0xC0, 0xD0
SYSEX, TIME_CODE, SONG_POSITION, SONG_SELECT, ESCAPE, META = 0xF0, 0xF1, 0xF2, 0xF3, 0xF7, 0xFF
BANK_SELECT = 0
KEY_COUNT = 16 * 128
# Longer than any file and any allowed silence, and far from overflowing.
_HUGE = 1 << 40


@lean_kernel
def scan_track(
    data: Bytes, stop: int, scan: Row, track: Row, keys: Rows, notes: Rows, events: Rows
) -> bool:
    """Read from `scan.position`, up to `stop` at most. Tell whether the track's end mark came."""
    position, tick = scan.position, scan.tick
    first_note, last_onset, running_status = scan.note_count, tick, 0
    has_end_mark = False
    while scan.note_count <= MAX_NOTES:
        delta, position = _read_quantity(data, position, stop)
        if position >= stop:
            scan.repairs |= repairs.CUT_SHORT
            break
        status = data[position] + 0
        if status >= 0x80:
            position += 1
        else:
            status = running_status
        start, position = _find_payload(data, position, stop, status)
        is_note = NOTE_OFF <= status < NOTE_ON + 16
        if tick + delta - (last_onset if is_note else tick) > scan.max_silence:
            scan.repairs |= repairs.LONG_SILENCE
            break
        if position > stop:
            scan.repairs |= repairs.CUT_SHORT
            break
        tick += delta
        if status < SYSEX:
            running_status = status
        if is_note:
            if status >= NOTE_ON and data[start + 1] > 0:
                if tick > scan.song_end:
                    scan.repairs |= repairs.RUNAWAY_TRACK
                    break
                last_onset = tick
            _play(status, data[start], data[start + 1], tick, first_note, scan, keys, notes)
        elif _read_message(data, status, start, position, tick, scan, track, events):
            has_end_mark = True
            break
    scan.position = position if has_end_mark else stop
    scan.tick = tick
    if last_onset > scan.last_onset:
        scan.last_onset = last_onset
    return has_end_mark


@lean_kernel
def _read_quantity(data: Bytes, position: int, stop: int) -> tuple[int, int]:
    """A variable-length number and the position after it, which is past `stop` if it is cut."""
    value = 0
    while position < stop:
        byte = data[position]
        position += 1
        if value < _HUGE:
            value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, position
    return value, stop + 1


@lean_kernel
def _find_payload(data: Bytes, position: int, stop: int, status: int) -> tuple[int, int]:
    """Where the bytes after a status begin and end. A meta event's begin with its type."""
    if status < SYSEX:
        is_short = status == 0 or PROGRAM_CHANGE <= status < PRESSURE + 16
        return position, position + (1 if is_short else 2)
    if status == META:
        length, start = _read_quantity(data, position + 1, stop)
        return position, start + length
    if status == SYSEX or status == ESCAPE:  # noqa: SIM109 (a tuple compiles slowly)
        length, start = _read_quantity(data, position, stop)
        return start, start + length
    if status == SONG_POSITION:
        return position, position + 2
    return position, position + (1 if TIME_CODE <= status <= SONG_SELECT else 0)


@lean_kernel
def _play(
    status: int,
    pitch: int,
    velocity: int,
    tick: int,
    first_note: int,
    scan: Row,
    keys: Rows,
    notes: Rows,
) -> None:
    """Start a note, or end the oldest one on its key. Notes before `first_note` are not ours."""
    if pitch > 127:
        scan.repairs |= repairs.HIGH_PITCH
        return
    if velocity > 127:
        scan.repairs |= repairs.HIGH_DATA_BYTE
    key = keys[(status & 0xF) << 7 | pitch]
    if status < NOTE_ON or velocity == 0:
        if key.oldest >= first_note:
            note = notes[key.oldest]
            note.duration = tick - note.tick
            key.oldest = note.next_strike
        return
    row = scan.note_count
    scan.note_count += 1
    note = notes[row]
    note.tick = tick
    note.duration = NONE
    note.next_strike = NONE
    note.track = scan.track_count
    note.channel = scan.first_channel + (status & 0xF)
    note.pitch = pitch
    note.velocity = velocity if velocity <= 127 else 127
    if key.oldest >= first_note:
        notes[key.latest].next_strike = row
    else:
        key.oldest = row
    key.latest = row


@lean_kernel
def _read_message(
    data: Bytes, status: int, start: int, stop: int, tick: int, scan: Row, track: Row, events: Rows
) -> bool:
    """Keep what matters of a message that is no note. Tell whether it ends the track."""
    kind, midi_channel, value = IRRELEVANT, status & 0xF, 0
    if status == 0:
        scan.repairs |= repairs.NO_STATUS
    elif status < SYSEX:
        value = data[stop - 1] + 0
        if data[start] > 127 or value > 127:
            scan.repairs |= repairs.HIGH_DATA_BYTE
        elif status & 0xF0 == PROGRAM_CHANGE:
            kind = PROGRAM
        elif status & 0xF0 == CONTROLLER and data[start] == BANK_SELECT:
            kind = BANK
    elif status == META:
        if data[start] == END_OF_TRACK:
            return True
        length, text = _read_quantity(data, start + 1, stop)
        kind, midi_channel, value = read_meta(data, data[start], text, length, scan, track)
    elif status == SYSEX:
        kind, midi_channel, value = read_sysex(data, start, stop - start, scan)
    elif status != ESCAPE:
        scan.repairs |= repairs.LIVE_MESSAGE
    if kind != IRRELEVANT:
        event = events[scan.event_count]
        event.tick = tick
        event.kind = kind
        event.channel = scan.first_channel + midi_channel
        event.value = value
        scan.event_count += 1
    return False

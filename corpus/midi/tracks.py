"""One track's bytes to notes and events."""

from corpus.arrays import Bytes
from corpus.kernel import subkernel
from corpus.limits import MAX_NOTES
from corpus.midi import repairs
from corpus.midi.controllers import read_controller
from corpus.midi.messages import END_OF_TRACK, read_meta, read_sysex
from corpus.midi.ports import DEVICE_NAME, PORT, read_port
from corpus.midi.records import IRRELEVANT, NONE, PROGRAM, Row, Rows

NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM_CHANGE, PRESSURE = 0x80, 0x90, 0xB0, 0xC0, 0xD0
SYSEX, TIME_CODE, SONG_POSITION, SONG_SELECT, ESCAPE, META = 0xF0, 0xF1, 0xF2, 0xF3, 0xF7, 0xFF
KEY_COUNT = 16 * 128
# Longer than any file and any allowed silence, and far from overflowing.
_HUGE = 1 << 40
_WRAP = 1 << 32  # what a negative number gains when written as unsigned


@subkernel
def scan_track(
    data: Bytes, stop: int, scan: Row, track: Row, keys: Rows, notes: Rows, events: Rows
) -> bool:
    """Read from `scan.position`, up to `stop` at most. Tell whether the track's end mark came."""
    position, tick, max_silence = scan.position, scan.tick, scan.max_silence
    first_note, last_onset, running_status, fault = scan.note_count, tick, 0, 0
    while not fault:
        delta, position = _read_quantity(data, position, stop)
        if scan.early or delta > max_silence:
            delta = _signed(delta, scan)
        byte = _byte(data, position) if position < stop else 0
        status = byte if byte >= 0x80 else running_status
        start, position = _find_payload(data, position + (byte >> 7), stop, status)
        is_note = NOTE_OFF <= status < NOTE_ON + 16
        if position > stop or delta + (tick - last_onset if is_note else 0) > max_silence:
            fault = repairs.CUT_SHORT if position > stop else repairs.LONG_SILENCE
            break
        tick += delta
        if status >= SYSEX:
            if _read_system_message(
                data, status, start, position, tick, scan, track, notes, events
            ):
                break
            continue
        running_status = status
        first, last = _byte(data, start), _byte(data, position - 1)
        if last > 127:
            scan.repairs |= repairs.HIGH_DATA_BYTE
        if not is_note:
            _read_channel_message(status, first, last, tick, scan, events)
        elif first > 127:
            scan.repairs |= repairs.HIGH_PITCH
        elif status < NOTE_ON or last == 0:
            _release(_key(keys, status, first), tick, first_note, notes)
        elif tick > scan.song_end or scan.note_count > MAX_NOTES:
            fault = repairs.RUNAWAY_TRACK
        else:
            last_onset = tick
            _queue(_key(keys, status, first), scan.note_count, first_note, notes)
            _add_note(status, first, last, tick, scan, notes)
    scan.position = stop if fault else position
    scan.tick = tick
    scan.repairs |= fault
    if last_onset > scan.last_onset:
        scan.last_onset = last_onset
    return not fault


@subkernel
def _byte(data: Bytes, position: int) -> int:
    byte: int = data[position] + 0
    return byte


@subkernel
def _key(keys: Rows, status: int, pitch: int) -> Row:
    return keys[(status & 0xF) << 7 | pitch]


@subkernel
def _read_quantity(data: Bytes, position: int, stop: int) -> tuple[int, int]:
    """A variable-length number and the position after it, which is past `stop` if it is cut."""
    if position < stop and _byte(data, position) < 0x80:
        return _byte(data, position), position + 1
    value = 0
    while position < stop:
        byte = _byte(data, position)
        position += 1
        if value < _HUGE:
            value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, position
    return value, stop + 1


@subkernel
def _signed(delta: int, scan: Row) -> int:
    """A track may begin before tick 0. Time waits there until its events have caught up."""
    if scan.note_count == scan.first_note and _WRAP - scan.max_silence <= delta < _WRAP:
        scan.repairs |= repairs.NEGATIVE_DELTA
        delta -= _WRAP
    delta -= scan.early
    scan.early = max(-delta, 0)
    return max(delta, 0)


@subkernel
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


@subkernel
def _queue(key: Row, row: int, first_note: int, notes: Rows) -> None:
    """Put a note behind those that sound on its key. Notes before `first_note` are not ours."""
    if key.oldest >= first_note:
        notes[key.latest].next_strike = row
    else:
        key.oldest = row
    key.latest = row


@subkernel
def _release(key: Row, tick: int, first_note: int, notes: Rows) -> None:
    if key.oldest >= first_note:
        note = notes[key.oldest]
        note.duration = tick - note.tick
        key.oldest = note.next_strike


@subkernel
def _add_note(status: int, pitch: int, velocity: int, tick: int, scan: Row, notes: Rows) -> None:
    note = notes[scan.note_count]
    scan.note_count += 1
    note.tick = tick
    note.duration = note.next_strike = NONE
    note.track = scan.track_count
    note.channel = scan.first_channel + (status & 0xF)
    note.pitch = pitch
    note.velocity = velocity if velocity <= 127 else 127


@subkernel
def _read_channel_message(
    status: int, first: int, last: int, tick: int, scan: Row, events: Rows
) -> None:
    if status == 0:
        scan.repairs |= repairs.NO_STATUS
    elif first | last > 127:
        scan.repairs |= repairs.HIGH_DATA_BYTE
    elif status & 0xF0 == PROGRAM_CHANGE:
        _add_event(PROGRAM, status & 0xF, last, tick, scan, events)
    elif status & 0xF0 == CONTROLLER:
        kind, midi_channel, value = read_controller(first, last, status & 0xF, scan)
        if kind != IRRELEVANT:
            _add_event(kind, midi_channel, value, tick, scan, events)


@subkernel
def _read_system_message(
    data: Bytes,
    status: int,
    start: int,
    stop: int,
    tick: int,
    scan: Row,
    track: Row,
    notes: Rows,
    events: Rows,
) -> bool:
    """Tell whether the message ends the track."""
    kind, midi_channel, value = IRRELEVANT, 0, 0
    if status == META:
        if data[start] == END_OF_TRACK:
            return True
        length, text = _read_quantity(data, start + 1, stop)
        if data[start] == PORT or data[start] == DEVICE_NAME:
            read_port(data, data[start], text, stop, tick, scan, notes, events)
        kind, midi_channel, value = read_meta(data, data[start], text, length, scan, track)
    elif status == SYSEX:
        kind, midi_channel, value = read_sysex(data, start, stop - start, scan)
    elif status != ESCAPE:
        scan.repairs |= repairs.LIVE_MESSAGE
    if kind != IRRELEVANT:
        _add_event(kind, midi_channel, value, tick, scan, events)
    return False


@subkernel
def _add_event(
    kind: int, midi_channel: int, value: int, tick: int, scan: Row, events: Rows
) -> None:
    event = events[scan.event_count]
    scan.event_count += 1
    event.tick = tick
    event.kind = kind
    event.track = scan.track_count
    event.channel = scan.first_channel + midi_channel
    event.value = value

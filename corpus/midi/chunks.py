"""Finding the header and the tracks, whatever their stated lengths say."""

import struct
from typing import NamedTuple

from corpus.arrays import Bytes
from corpus.errors import RejectedFile
from corpus.kernel import subkernel
from corpus.limits import MAX_NOTES
from corpus.midi import repairs
from corpus.midi.containers import MAX_WRAPPER_BYTES, refuse_known_container, require_one_song
from corpus.midi.messages import big_endian
from corpus.midi.records import NO_PORT, Row, Rows
from corpus.midi.tracks import scan_track

CHUNK_HEAD_BYTES = 8
_HEADER = struct.Struct(">4sIHHH")
_HEADER_MARK = b"MThd\0\0\0"
_HEADER_TAG = int.from_bytes(b"MThd")
_TRACK_TAG = int.from_bytes(b"MTrk")
_END_MARK = 0xFF2F00


class Header(NamedTuple):
    tracks_follow_each_other: bool
    track_count: int
    division: int
    body: memoryview
    repairs: int


def read_header(data: bytes) -> Header:
    if not data:
        raise RejectedFile("empty file")
    refuse_known_container(data)
    start = data.find(_HEADER_MARK, 0, MAX_WRAPPER_BYTES)
    if start < 0 or start + _HEADER.size > len(data):
        raise RejectedFile("not a MIDI file")
    _, length, file_format, track_count, division = _HEADER.unpack_from(data, start)
    stop, repaired = len(data), repairs.STRAY_BYTES if start else 0
    if data.startswith(b"RIFF") and data[start - 8 : start - 4] == b"data":
        repaired = repairs.RIFF_WRAPPER
        stated_stop = start + int.from_bytes(data[start - 4 : start], "little")
        if data.find(b"MTrk", stated_stop) < 0 and data.endswith(b"\xff\x2f\0", 0, stated_stop):
            stop = stated_stop
    if joint := require_one_song(data, start, is_wrapped=repaired == repairs.STRAY_BYTES):
        stop, repaired = min(stop, joint), repaired | repairs.APPENDED_FILE
    body = start + CHUNK_HEAD_BYTES + length
    if length != 6 and (length < 6 or not data.startswith(b"MTrk", body)):
        body = start + _HEADER.size
        repaired |= repairs.WRONG_LENGTH
    return Header(file_format == 2, track_count, division, memoryview(data)[body:stop], repaired)


@subkernel
def scan_chunks(
    data: Bytes,
    stated_tracks: int,
    tracks_follow_each_other: bool,
    scan: Row,
    tracks: Rows,
    keys: Rows,
    notes: Rows,
    events: Rows,
) -> None:
    """Read every track. Stops early, one note past the limit."""
    while scan.note_count <= MAX_NOTES and _go_to_track(data, scan, stated_tracks):
        stated_stop = _stated_stop(data, scan.position)
        scan.position += CHUNK_HEAD_BYTES
        is_sound = _is_boundary(data, stated_stop) or (
            stated_stop < len(data) and big_endian(data, stated_stop - 3, stated_stop) == _END_MARK
        )
        stop = stated_stop if is_sound else _find_track(data, scan.position)
        scan.first_channel = scan.early = scan.tuning_chosen = 0
        scan.first_note, scan.first_event = scan.note_count, scan.event_count
        scan.port_source = NO_PORT
        if not tracks_follow_each_other:
            scan.tick = 0
        track = tracks[scan.track_count]
        track.name_start = track.name_stop = 0
        has_end_mark = scan_track(data, stop, scan, track, keys, notes, events)
        if has_end_mark and scan.position != stated_stop:
            scan.repairs |= repairs.WRONG_LENGTH
        scan.track_count += 1
    if scan.track_count != stated_tracks:
        scan.repairs |= repairs.WRONG_TRACK_COUNT


@subkernel
def _go_to_track(data: Bytes, scan: Row, stated_tracks: int) -> bool:
    """Skip to the next track, if the song has one."""
    start = scan.position
    if start >= len(data):
        return False
    if _tag(data, start) == _TRACK_TAG and start + CHUNK_HEAD_BYTES <= len(data):
        return True
    stated_stop = _stated_stop(data, start)
    tag = _tag(data, start)
    if tag >> 24 >= 0x20 and tag != _HEADER_TAG and _is_boundary(data, stated_stop):
        scan.repairs |= repairs.UNKNOWN_CHUNK
        scan.position = stated_stop
    else:
        scan.repairs |= repairs.STRAY_BYTES
        # Past the stated tracks lies another song: one appended, or the rest of one overwritten.
        is_complete = 0 < stated_tracks <= scan.track_count
        scan.position = len(data) if is_complete else _find_track(data, start)
    return bool(scan.position + CHUNK_HEAD_BYTES <= len(data))


@subkernel
def _tag(data: Bytes, position: int) -> int:
    return big_endian(data, position, position + 4) if position + 4 <= len(data) else 0


@subkernel
def _stated_stop(data: Bytes, chunk: int) -> int:
    return chunk + CHUNK_HEAD_BYTES + _tag(data, chunk + 4)


@subkernel
def _is_boundary(data: Bytes, position: int) -> bool:
    return bool(position == len(data) or _tag(data, position) == _TRACK_TAG)


@subkernel
def _find_track(data: Bytes, start: int) -> int:
    window = 0
    for position in range(start, len(data)):
        window = (window << 8 | data[position]) & 0xFFFFFFFF
        if window == _TRACK_TAG:
            return position - 3
    return len(data)

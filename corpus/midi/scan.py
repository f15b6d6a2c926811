"""A file's body to its tracks, notes and events."""

import numpy as np

from corpus.arrays import Bytes
from corpus.kernel import allocating, subkernel
from corpus.limits import MAX_NOTES, MAX_SILENCE_QUARTERS
from corpus.midi.chunks import CHUNK_HEAD_BYTES, scan_chunks
from corpus.midi.ports import rescue_from_silent_ports
from corpus.midi.records import EVENT, FOREVER, KEY, NONE, NOTE, SCAN, TRACK, Row, Rows
from corpus.midi.tracks import KEY_COUNT

RUNAWAY_QUARTERS_PER_NOTE = 16
# With running status: a delta time and one or two data bytes.
_MIN_EVENT_BYTES, _MIN_NOTE_BYTES = 2, 3


@allocating
def scan_body(
    body: Bytes, stated_tracks: int, tracks_follow_each_other: bool, ticks_per_quarter: int
) -> tuple[Rows, Rows, Rows, Rows]:
    """The one row of the scan's state, and then the tracks, notes and events."""
    scans, keys = np.empty(1, SCAN), np.empty(KEY_COUNT, KEY)
    tracks = np.empty(len(body) // CHUNK_HEAD_BYTES, TRACK)
    notes = np.empty(min(len(body) // _MIN_NOTE_BYTES, MAX_NOTES + 1), NOTE)
    events = np.empty(len(body) // _MIN_EVENT_BYTES, EVENT)
    scan, song_end = scans[0], FOREVER
    for _ in range(2):
        _begin(scan, keys, ticks_per_quarter, song_end)
        scan_chunks(
            body, stated_tracks, tracks_follow_each_other, scan, tracks, keys, notes, events
        )
        if tracks_follow_each_other or scan.note_count > MAX_NOTES:
            break
        song_end = _end_before_runaway(scan, notes[: scan.note_count], ticks_per_quarter)
        if song_end == FOREVER:
            break
    notes, events = notes[: scan.note_count], events[: scan.event_count]
    if scan.last_port:
        rescue_from_silent_ports(scan.track_count, notes, events)
    return scans, tracks, notes, events


@subkernel
def _begin(scan: Row, keys: Rows, ticks_per_quarter: int, song_end: int) -> None:
    scan.position = scan.tick = scan.last_onset = scan.repairs = scan.standards = 0
    scan.track_count = scan.note_count = scan.event_count = scan.last_port = scan.device_count = 0
    scan.is_tuned = False
    scan.max_silence, scan.song_end = MAX_SILENCE_QUARTERS * ticks_per_quarter, song_end
    for key in range(len(keys)):
        keys[key].oldest = keys[key].latest = NONE


@subkernel
def _end_before_runaway(scan: Row, notes: Rows, ticks_per_quarter: int) -> int:
    """The last onset of the other tracks, if one trickles on alone for an overlong time.

    Such a track has lost a byte, and its pitches and velocities now stand as delta times.
    """
    if scan.last_onset <= scan.max_silence:
        return FOREVER
    last, song_end, trickle = 0, NONE, 0
    while notes[last].tick < scan.last_onset:
        last += 1
    for row in range(len(notes)):
        if notes[row].track != notes[last].track:
            song_end = max(song_end, notes[row].tick)
    for row in range(len(notes)):
        trickle += (notes[row].tick > song_end) * RUNAWAY_QUARTERS_PER_NOTE * ticks_per_quarter
    is_runaway = song_end != NONE and scan.last_onset - song_end > max(scan.max_silence, trickle)
    return song_end if is_runaway else FOREVER

"""Reading a MIDI file as a forgiving player would."""

from typing import NamedTuple

import ftfy
import numpy as np

from corpus.arrays import Longs
from corpus.errors import RejectedFile
from corpus.kernel import kernel
from corpus.limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_NOTES, MAX_SILENCE_QUARTERS
from corpus.midi import repairs, timing
from corpus.midi.chunks import CHUNK_HEAD_BYTES, Header, read_header, scan_chunks
from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.midi.parts import split_into_parts
from corpus.midi.records import (
    CHANNELS_PER_PORT,
    EVENT,
    FOREVER,
    KEY,
    NONE,
    NOTE,
    SCAN,
    TRACK,
    Rows,
)
from corpus.midi.sounds import find_sounds
from corpus.midi.tracks import KEY_COUNT

MAX_NAME_CHARACTERS = 200
RUNAWAY_QUARTERS_PER_NOTE = 16
# With running status: a delta time and one or two data bytes.
_MIN_EVENT_BYTES, _MIN_NOTE_BYTES = 2, 3
_SILENT_KEYS = np.full(KEY_COUNT, NONE, KEY).tobytes()


class _Contents(NamedTuple):
    tracks: Rows
    notes: Rows
    events: Rows
    channel_count: int
    last_onset: int
    standards: int
    repairs: int


def read_midi(data: bytes) -> Performance:
    """The notes, parts, tempos and meters of a file. Raises RejectedFile if it can be no song."""
    if len(data) > MAX_FILE_BYTES:
        raise RejectedFile(f"over the limit of {MAX_FILE_BYTES >> 20} MiB")
    header = read_header(data)
    ticks_per_quarter = timing.nominal_ticks_per_quarter(header.division)
    contents = _scan(header, ticks_per_quarter, FOREVER)
    song_end = _end_before_runaway(header, contents, ticks_per_quarter)
    if song_end is not None:
        contents = _scan(header, ticks_per_quarter, song_end)
    order = contents.events["tick"].argsort(kind="stable")
    parts, part_order, notes, tempos, meters = _sort_out(contents, order, ticks_per_quarter)
    if not len(parts):
        raise RejectedFile(f"over the limit of {MAX_CHANNELS} channels")
    named = _name_parts(parts.take(part_order), contents.tracks, header.body)
    repaired = repairs.describe(header.repairs | contents.repairs)
    performance = Performance(ticks_per_quarter, named, notes, tempos, meters, repaired)
    frame_rate = timing.frame_ticks_per_second(header.division)
    return performance if frame_rate is None else timing.from_frames(performance, frame_rate)


def _scan(header: Header, ticks_per_quarter: int, song_end: int) -> _Contents:
    size = len(header.body)
    scans = np.zeros(1, SCAN)
    scan = scans[0]
    scan["max_silence"] = MAX_SILENCE_QUARTERS * ticks_per_quarter
    scan["song_end"] = song_end
    tracks = np.empty(size // CHUNK_HEAD_BYTES, TRACK)
    notes = np.empty(min(size // _MIN_NOTE_BYTES, MAX_NOTES + 1), NOTE)
    events = np.empty(size // _MIN_EVENT_BYTES, EVENT)
    scan_chunks(
        np.frombuffer(header.body, np.uint8),
        header.track_count,
        header.tracks_follow_each_other,
        scans,
        tracks,
        np.frombuffer(bytearray(_SILENT_KEYS), KEY),
        notes,
        events,
    )
    note_count = scan["note_count"]
    if note_count > MAX_NOTES:
        raise RejectedFile(f"over the limit of {MAX_NOTES:,} notes")
    if note_count == 0:
        raise RejectedFile("no notes")
    return _Contents(
        tracks,
        notes[:note_count],
        events[: scan["event_count"]],
        (int(scan["last_port"]) + 1) * CHANNELS_PER_PORT,
        int(scan["last_onset"]),
        int(scan["standards"]),
        int(scan["repairs"]),
    )


@kernel
def _sort_out(
    contents: _Contents, order: Longs, ticks_per_quarter: int
) -> tuple[Rows, Longs, Notes, Tempos, Meters]:
    """`order` is that of the events in time."""
    events, channel_count = contents.events, contents.channel_count
    sounds, sound_order = find_sounds(events, order, channel_count, contents.standards)
    parts, part_order, notes = split_into_parts(
        contents.notes, sounds, sound_order, channel_count, ticks_per_quarter
    )
    return (
        parts,
        part_order,
        notes,
        timing.find_tempos(events, order),
        timing.find_meters(events, order),
    )


def _end_before_runaway(header: Header, contents: _Contents, ticks_per_quarter: int) -> int | None:
    """The last onset of the other tracks, if one trickles on alone for an overlong time.

    Such a track has lost a byte, and its pitches and velocities now stand as delta times.
    """
    max_silence = MAX_SILENCE_QUARTERS * ticks_per_quarter
    if contents.last_onset <= max_silence or header.tracks_follow_each_other:
        return None
    ticks, tracks = contents.notes["tick"], contents.notes["track"]
    others = ticks[tracks != tracks[ticks.argmax()]]
    if not len(others):
        return None
    song_end = int(others.max())
    alone = contents.last_onset - song_end
    trickle = np.count_nonzero(ticks > song_end) * RUNAWAY_QUARTERS_PER_NOTE * ticks_per_quarter
    return song_end if alone > max(max_silence, int(trickle)) else None


def _name_parts(parts: Rows, tracks: Rows, body: memoryview) -> tuple[Part, ...]:
    named = []
    named_track, name = NONE, ""
    columns = (parts[field].tolist() for field in ("track", "channel", "program", "is_drum"))
    for track, channel, program, is_drum in zip(*columns, strict=True):
        if track != named_track:
            start, stop = tracks.item(track)
            named_track, name = track, _as_text(bytes(body[start:stop]))
        port, midi_channel = divmod(channel, CHANNELS_PER_PORT)
        named.append(Part(track, port, midi_channel, program, is_drum, name))
    return tuple(named)


def _as_text(name: bytes) -> str:
    try:
        text, _ = ftfy.guess_bytes(name)
        text.encode()  # half a surrogate pair could not be stored
    except UnicodeError:
        return ""
    return text.replace("\0", "").strip()[:MAX_NAME_CHARACTERS]

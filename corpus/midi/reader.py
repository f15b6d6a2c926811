"""Reading a MIDI file as a forgiving player would."""

from functools import lru_cache

import ftfy
import numpy as np

from corpus.arrays import Bytes, Ints, Longs
from corpus.errors import RejectedFile
from corpus.kernel import allocating, kernel
from corpus.kernel.arrays import stable_order
from corpus.limits import MAX_CHANNELS, MAX_FILE_BYTES, MAX_MEASURES, MAX_NOTES
from corpus.midi import repairs, timing
from corpus.midi.chunks import read_header
from corpus.midi.kits import with_hidden_drums
from corpus.midi.model import Marker, Meters, Notes, Part, Performance, Tempos
from corpus.midi.parts import split_into_parts
from corpus.midi.records import CHANNELS_PER_PORT, MARKER, MARKER_ROOM, NONE, SHARPS, Rows
from corpus.midi.rivals import find_rivals, with_own_programs
from corpus.midi.scan import scan_body
from corpus.midi.sounds import find_sounds
from corpus.midi.tuning import as_tuned
from corpus.midi.voicing import find_voicing

MAX_NAME_CHARACTERS = 200
_LONGEST_KEPT_NAME = 64  # bytes


def read_midi(data: bytes, voicing: bool = False) -> Performance:
    """The notes, parts, tempos and meters of a file. Raises RejectedFile if it can be no song."""
    if len(data) > MAX_FILE_BYTES:
        raise RejectedFile(f"over the limit of {MAX_FILE_BYTES >> 20} MiB")
    header = read_header(data)
    ticks_per_quarter = timing.nominal_ticks_per_quarter(header.division)
    body = np.frombuffer(header.body, np.uint8)
    note_count, mended, is_tuned, parts, notes, tempos, meters, programs, events = _read(
        body, header.track_count, header.tracks_follow_each_other, ticks_per_quarter
    )
    if note_count > MAX_NOTES:
        raise RejectedFile(f"over the limit of {MAX_NOTES:,} notes")
    if note_count == 0:
        raise RejectedFile("no notes")
    if not len(parts):
        raise RejectedFile(f"over the limit of {MAX_CHANNELS} channels")
    named, repaired = _name_parts(parts, header.body), repairs.describe(header.repairs | mended)
    performance = Performance(ticks_per_quarter, named, notes, tempos, meters, repaired)
    performance = with_hidden_drums(performance)
    if rivals := find_rivals(performance, events):
        performance, programs = with_own_programs(performance, programs, events, rivals)
    if is_tuned:
        performance = as_tuned(performance, events, rivals)
    if voicing:
        performance = performance._replace(
            voicing=find_voicing(performance, programs, events, rivals),
            markers=_find_markers(events, header.body),
            signatures=frozenset(events["value"][events["kind"] == SHARPS].tolist()),
        )
    frame_rate = timing.frame_ticks_per_second(header.division)
    return performance if frame_rate is None else timing.from_frames(performance, frame_rate)


@kernel
def _read(
    body: Bytes, stated_tracks: int, tracks_follow_each_other: bool, ticks_per_quarter: int
) -> tuple[int, int, bool, Ints, Notes, Tempos, Meters, Ints, Rows]:
    """First come the number of notes, the repairs, and whether a key is shifted.

    Then comes what `_list_parts` gives, and last each note's program, and the events.
    """
    scans, tracks, found, events = scan_body(
        body, stated_tracks, tracks_follow_each_other, ticks_per_quarter
    )
    ticks = np.empty(len(events), np.int64)
    for row in range(len(events)):
        ticks[row] = events[row].tick
    order, channel_count = stable_order(ticks), (scans[0].last_port + 1) * CHANNELS_PER_PORT
    sounds, sound_order = find_sounds(events, order, channel_count, scans[0].standards)
    parts, part_order, notes, programs = split_into_parts(
        found, sounds, sound_order, channel_count, ticks_per_quarter
    )
    listed = _list_parts(parts, part_order, tracks)
    tempos, meters = timing.find_tempos(events, order), timing.find_meters(events, order)
    mended, is_tuned = scans[0].repairs, scans[0].is_tuned
    return len(found), mended, is_tuned, listed, notes, tempos, meters, programs, events


@allocating
def _list_parts(parts: Rows, order: Longs, tracks: Rows) -> Ints:
    """A row with the fields of each Part, where the name is a start and a stop in the body."""
    listed = np.empty((len(order), 7), np.int32)
    for place in range(len(order)):
        part, row = parts[order[place]], listed[place]
        row[0], row[3], row[4] = part.track, part.program, part.is_drum
        row[1], row[2] = part.channel // CHANNELS_PER_PORT, part.channel % CHANNELS_PER_PORT
        row[5], row[6] = tracks[part.track].name_start, tracks[part.track].name_stop
    return listed


def _name_parts(listed: Ints, body: memoryview) -> tuple[Part, ...]:
    named = []
    named_track, name = NONE, ""
    for track, port, midi_channel, program, is_drum, start, stop in listed.tolist():
        if track != named_track:
            as_text = _recall_text if stop - start <= _LONGEST_KEPT_NAME else _as_text
            named_track, name = track, as_text(body[start:stop].tobytes())
        named.append(Part(track, port, midi_channel, program, is_drum == 1, name))
    return tuple(named)


def _find_markers(events: Rows, body: memoryview) -> tuple[Marker, ...]:
    rows, markers = events[events["kind"] == MARKER][:MAX_MEASURES], []
    for tick, value in sorted(rows[["tick", "value"]].tolist()):
        start, length = divmod(value, MARKER_ROOM)
        markers.append(Marker(tick, _recall_text(body[start : start + length].tobytes())))
    return tuple(markers)


def _as_text(name: bytes) -> str:
    try:
        text, _ = ftfy.guess_bytes(name)
        text.encode()  # half a surrogate pair could not be stored
    except UnicodeError:
        return ""
    return text.replace("\0", "").strip()[:MAX_NAME_CHARACTERS]


_recall_text = lru_cache(maxsize=4096)(_as_text)

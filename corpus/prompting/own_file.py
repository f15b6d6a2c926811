"""The user's file, event for event, without the notes that a prompt leaves out."""

import io
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from operator import itemgetter
from typing import Any

import mido
import numpy as np

from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.midi.writer import write_midi
from corpus.prompting.source import Source

type Events = list[tuple[int, Any]]  # mido's messages, each with its tick

_LABELS = {"track_name", "instrument_name", "midi_port", "channel_prefix", "end_of_track"}


def tracks_of(content: bytes) -> list[Events]:
    tracks = mido.MidiFile(file=io.BytesIO(content), clip=True).tracks
    return [list(zip(accumulate(m.time for m in track), track, strict=True)) for track in tracks]


def file_of(tracks: list[Events], ticks_per_quarter: int) -> bytes:
    file = mido.MidiFile(type=1, ticks_per_beat=ticks_per_quarter)
    for events in tracks:
        ordered = sorted(events, key=itemgetter(0))
        now = 0
        for tick, message in ordered:
            message.time, now = tick - now, tick
        file.tracks.append(mido.MidiTrack(message for _, message in ordered))
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def own_tracks(source: Source, stop: float) -> list[Events]:
    """Events end at the tick `stop`, but a MIDI channel's go on while its kept notes sound."""
    tracks, homes = _opened(source)
    performance, rows = source.performance, source.kept
    assert performance.voicing
    notes, sizes = performance.notes, np.diff(performance.notes.part_starts)
    channels = np.repeat([part.midi_channel for part in performance.parts], sizes)[rows]
    columns = np.repeat(homes, sizes)[rows], channels, notes.ticks[rows]
    kept = set(zip(*(column.tolist() for column in columns), strict=True))
    silences = np.full(16, -1)
    np.maximum.at(silences, channels, (notes.ticks + performance.voicing.held_ticks)[rows])

    def remaining(track: int) -> Iterator[tuple[int, Any]]:
        sounding: dict[tuple[int, int], deque[bool]] = defaultdict(deque)
        for tick, message in tracks[track]:
            is_kept = tick < stop
            if message.type in ("note_on", "note_off"):
                key = message.channel, message.note
                if message.type == "note_on" and message.velocity:
                    sounding[key].append(is_kept := (track, key[0], tick) in kept)
                elif sounding[key]:
                    is_kept = sounding[key].popleft()
            elif message.type == "set_tempo":
                is_kept |= source.is_tracked  # later notes are placed by these
            elif not message.is_meta and hasattr(message, "channel"):
                silence = silences[message.channel]
                is_kept = silence >= 0 and (is_kept or tick <= silence)
            if is_kept:
                yield tick, message

    first, *others = (list(remaining(track)) for track in range(len(tracks)))
    return [first, *(each for each in others if {m.type for _, m in each} - _LABELS)]


def _opened(source: Source) -> tuple[list[Events], list[int]]:
    """The tracks, and the one of each part. A file that mido misreads is written anew."""
    performance = source.performance
    with suppress(Exception):  # damage makes mido raise errors of many kinds
        tracks = tracks_of(source.content)
        copy = read_midi(file_of(tracks, performance.ticks_per_quarter), voicing=True)
        if _is_same(copy, performance):
            return tracks, [part.track for part in performance.parts]
    return tracks_of(write_midi(performance)), list(range(1, len(performance.parts) + 1))


def _is_same(copy: Performance, original: Performance) -> bool:
    columns = (
        [*each.notes, *each.tempos, *each.meters, *(each.voicing or ())]
        for each in (copy, original)
    )
    return copy.parts == original.parts and all(map(np.array_equal, *columns, strict=True))

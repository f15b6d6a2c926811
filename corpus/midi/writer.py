"""Writing a performance as a MIDI file."""

import io
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import mido

from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.midi.sounds import DRUM_CHANNEL, GM2_DRUM_BANK, GM2_MELODY_BANK
from corpus.midi.tracks import BANK_SELECT

# A tick and mido's message for it.
_Timed = tuple[int, Any]


def write_midi(performance: Performance) -> bytes:
    """A format 1 file: a conductor track with the tempos and meters, then one track per part."""
    file = mido.MidiFile(type=1, ticks_per_beat=performance.ticks_per_quarter, charset="utf-8")
    file.tracks.append(_track([*_meters(performance.meters), *_tempos(performance.tempos)]))
    for index, part in enumerate(performance.parts):
        set_up = [(0, message) for message in _set_up(part)]
        file.tracks.append(_track([*set_up, *_notes(performance.notes, index, part.midi_channel)]))
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def _track(messages: list[_Timed]) -> Any:
    """Messages of one tick keep their order."""
    track, now = mido.MidiTrack(), 0
    for tick, message in sorted(messages, key=itemgetter(0)):
        message.time, now = tick - now, tick
        track.append(message)
    return track


def _meters(meters: Meters) -> Iterator[_Timed]:
    for tick, numerator, denominator in zip(*(column.tolist() for column in meters), strict=True):
        yield tick, mido.MetaMessage("time_signature", numerator=numerator, denominator=denominator)


def _tempos(tempos: Tempos) -> Iterator[_Timed]:
    for tick, tempo in zip(*(column.tolist() for column in tempos), strict=True):
        yield tick, mido.MetaMessage("set_tempo", tempo=tempo)


def _set_up(part: Part) -> Iterator[Any]:
    if part.name:
        yield mido.MetaMessage("track_name", name=part.name)
    yield mido.MetaMessage("midi_port", port=part.port)
    channel = part.midi_channel
    if part.is_drum != (channel == DRUM_CHANNEL):
        bank = GM2_DRUM_BANK if part.is_drum else GM2_MELODY_BANK
        yield mido.Message("control_change", channel=channel, control=BANK_SELECT, value=bank)
    yield mido.Message("program_change", channel=channel, program=part.program)


def _notes(notes: Notes, part: int, channel: int) -> Iterator[_Timed]:
    """Each note's start and end in turn, so that at any tick earlier notes end first."""
    rows = slice(notes.part_starts[part], notes.part_starts[part + 1])
    columns = (notes.ticks, notes.duration_ticks, notes.pitches, notes.velocities)
    for tick, duration, pitch, velocity in zip(*(c[rows].tolist() for c in columns), strict=True):
        yield tick, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
        yield tick + duration, mido.Message("note_off", channel=channel, note=pitch)

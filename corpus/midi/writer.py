"""Writing a performance as a MIDI file."""

import io
from collections import Counter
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
    sounds = {(p.port, p.midi_channel, p.program, p.is_drum) for p in performance.parts}
    sound_counts = Counter(sound[:2] for sound in sounds)
    for index, part in enumerate(performance.parts):
        rows = slice(*performance.notes.part_starts[index : index + 2])
        # Where parts with different sounds share a channel, each claims it anew for every onset.
        is_contested = sound_counts[part.port, part.midi_channel] > 1
        claims = set(performance.notes.ticks[rows].tolist()) if is_contested else {0}
        messages = [*_labels(part), *_sound(part, claims, is_contested)]
        file.tracks.append(_track([*messages, *_notes(performance.notes, rows, part.midi_channel)]))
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


def _labels(part: Part) -> Iterator[_Timed]:
    if part.name:
        yield 0, mido.MetaMessage("track_name", name=part.name)
    yield 0, mido.MetaMessage("midi_port", port=part.port)


def _sound(part: Part, ticks: set[int], is_contested: bool) -> Iterator[_Timed]:
    channel = part.midi_channel
    bank = GM2_DRUM_BANK if part.is_drum else GM2_MELODY_BANK
    for tick in ticks:
        if is_contested or part.is_drum != (channel == DRUM_CHANNEL):
            yield (
                tick,
                mido.Message("control_change", channel=channel, control=BANK_SELECT, value=bank),
            )
        yield tick, mido.Message("program_change", channel=channel, program=part.program)


def _notes(notes: Notes, rows: slice, channel: int) -> Iterator[_Timed]:
    """Each note's start and end in turn, so that at any tick earlier notes end first."""
    columns = (notes.ticks, notes.duration_ticks, notes.pitches, notes.velocities)
    for tick, duration, pitch, velocity in zip(*(c[rows].tolist() for c in columns), strict=True):
        yield tick, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
        yield tick + duration, mido.Message("note_off", channel=channel, note=pitch)

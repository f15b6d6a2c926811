"""Writing a performance as a MIDI file."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any

import mido
import numpy as np

from corpus.arrays import Ints, Longs
from corpus.midi.controllers import BANK_SELECT, CHANNEL_VOLUME, PANORAMA, SUSTAIN
from corpus.midi.model import Meters, Notes, Part, Performance, Tempos
from corpus.midi.sounds import DRUM_CHANNEL, GM2_DRUM_BANK, GM2_MELODY_BANK

# A tick and mido's message for it.
_Timed = tuple[int, Any]


def write_midi(performance: Performance) -> bytes:
    """A format 1 file: a conductor track with the tempos and meters, then one track per part."""
    file = mido.MidiFile(type=1, ticks_per_beat=performance.ticks_per_quarter, charset="utf-8")
    file.tracks.append(_track([*_meters(performance.meters), *_tempos(performance.tempos)]))
    voicing, rows = performance.voicing, _rows_of_parts(performance.notes)
    programs = _programs(performance) if voicing is None else voicing.programs
    sounds = {
        (part.midi_channel, part.is_drum, *np.unique(programs[own]).tolist())
        for part, own in zip(performance.parts, rows, strict=True)
    }
    sound_counts = Counter(midi_channel for midi_channel, *_ in sounds)
    for part, own in zip(performance.parts, rows, strict=True):
        # Where parts with different sounds share a channel, each claims it anew for every onset.
        # Many players ignore ports, so those do not keep parts apart.
        is_contested = sound_counts[part.midi_channel] > 1
        claims = _claims(performance.notes.ticks[own], programs[own], is_contested)
        messages = [*_labels(part), *_sound(part, claims, is_contested)]
        if voicing is not None and own.stop > own.start:
            messages += _levels(part, voicing.volumes[own.start], voicing.pans[own.start])
            messages += _pedal(performance.notes, voicing.held_ticks, own, part.midi_channel)
        file.tracks.append(_track([*messages, *_notes(performance.notes, own, part.midi_channel)]))
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def _rows_of_parts(notes: Notes) -> list[slice]:
    return [slice(*ends) for ends in pairwise(notes.part_starts.tolist())]


def _programs(performance: Performance) -> Ints:
    programs = np.array([part.program for part in performance.parts], np.int32)
    return programs.repeat(np.diff(performance.notes.part_starts))


def _claims(ticks: Longs, programs: Ints, is_contested: bool) -> dict[int, int]:
    """The program to set at each tick."""
    if is_contested or not len(ticks):
        return dict(zip(ticks.tolist(), programs.tolist(), strict=True))
    changes = np.flatnonzero(np.diff(programs)) + 1
    later = zip(ticks[changes].tolist(), programs[changes].tolist(), strict=True)
    return {0: int(programs[0])} | dict(later)


def _levels(part: Part, volume: int, pan: int) -> Iterator[_Timed]:
    for control, value in ((CHANNEL_VOLUME, volume), (PANORAMA, pan)):
        fields = {"channel": part.midi_channel, "control": control, "value": int(value)}
        yield 0, mido.Message("control_change", **fields)


def _pedal(notes: Notes, held_ticks: Longs, rows: slice, channel: int) -> Iterator[_Timed]:
    """Down just before the first release of the notes that it holds, and up where they end."""
    starts = notes.ticks[rows]
    releases, lifts = starts + notes.duration_ticks[rows], starts + held_ticks[rows]
    is_held = lifts > releases
    latest_first = sorted(zip(lifts[is_held].tolist(), releases[is_held].tolist(), strict=True))[
        ::-1
    ]
    for lift, release in sorted(dict(latest_first).items()):
        for tick, depth in ((max(release - 1, 0), 127), (lift, 0)):
            yield (
                tick,
                mido.Message("control_change", channel=channel, control=SUSTAIN, value=depth),
            )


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


def _sound(part: Part, claims: dict[int, int], is_contested: bool) -> Iterator[_Timed]:
    channel = part.midi_channel
    bank = GM2_DRUM_BANK if part.is_drum else GM2_MELODY_BANK
    for tick, program in claims.items():
        if is_contested or part.is_drum != (channel == DRUM_CHANNEL):
            yield (
                tick,
                mido.Message("control_change", channel=channel, control=BANK_SELECT, value=bank),
            )
        yield tick, mido.Message("program_change", channel=channel, program=program)


def _notes(notes: Notes, rows: slice, channel: int) -> Iterator[_Timed]:
    """Each note's start and end in turn, so that at any tick earlier notes end first."""
    columns = (notes.ticks, notes.duration_ticks, notes.pitches, notes.velocities)
    for tick, duration, pitch, velocity in zip(*(c[rows].tolist() for c in columns), strict=True):
        yield tick, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
        yield tick + duration, mido.Message("note_off", channel=channel, note=pitch)

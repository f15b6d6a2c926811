"""How a decoded MIDI file sounds beside its source, both read by mido and not by our reader."""

import io
from collections import Counter, defaultdict, deque
from typing import NamedTuple

import mido
import numpy as np

from benchmarks.onsets import TOLERANCE, open_midi

_DRUM_CHANNEL, _SUSTAIN, _PEDAL_DOWN = 9, 64, 64


class Note(NamedTuple):
    start: float  # in quarter notes
    length: float
    pitch: int
    velocity: int
    program: int
    is_drum: bool
    is_pedalled: bool


def notes_of(file: mido.MidiFile) -> list[Note]:
    """A release ends its track's oldest note of that pitch. Notes without one are left out."""
    events = []
    for number, track in enumerate(file.tracks):
        tick = port = 0
        for message in track:
            tick += message.time
            port = message.port if message.type == "midi_port" else port
            if not message.is_meta and hasattr(message, "channel"):
                events.append((tick, message.type != "program_change", number, port, message))
    programs, pedals = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    sounding, notes = defaultdict(deque), []
    for tick, _, number, port, message in sorted(events, key=lambda event: event[:2]):
        time, channel = tick / file.ticks_per_beat, (port, message.channel)
        if message.type == "program_change":
            programs[channel] = message.program
        elif message.type == "control_change" and message.control == _SUSTAIN:
            pedals[channel] = message.value
        elif message.type == "note_on" and message.velocity:
            begun = time, message.velocity, programs[channel]
            sounding[number, channel, message.note].append(begun)
        elif message.type in ("note_on", "note_off") and sounding[number, channel, message.note]:
            start, *voice = sounding[number, channel, message.note].popleft()
            kind = message.channel == _DRUM_CHANNEL, pedals[channel] >= _PEDAL_DOWN
            notes.append(Note(start, time - start, message.note, *voice, *kind))
    return notes


def seconds_at(file: mido.MidiFile, quarters: float) -> float:
    tempos = {0: 500_000}
    for track in file.tracks:
        ticks = np.cumsum([message.time for message in track]).tolist()
        tempos |= {t: m.tempo for t, m in zip(ticks, track, strict=True) if m.type == "set_tempo"}
    starts, microseconds = np.array(sorted(tempos.items())).T
    ends = np.append(starts / file.ticks_per_beat, np.inf).clip(max=quarters)
    return float(np.diff(ends) @ microseconds / 1e6)


def compare(source: bytes, decoded: bytes) -> Counter[str]:
    """Counts of the source's notes, and of those that come back right. Empty if mido refuses it.

    A note's counterpart is the most similar one of its pitch that starts within the tolerance.
    """
    file, counts = open_midi(source), Counter[str]()
    if file is None or not (before := notes_of(file)):
        return counts
    other = mido.MidiFile(file=io.BytesIO(decoded))
    after = defaultdict(list)
    for note in notes_of(other):
        after[note.pitch, int(note.start)].append(note)
    for note in before:
        beats = {int(note.start - TOLERANCE), int(note.start + TOLERANCE)}
        near = [each for beat in beats for each in after[note.pitch, beat]]
        verdicts = [
            _judge(note, each) for each in near if abs(each.start - note.start) <= TOLERANCE
        ]
        program, velocity, length = max(verdicts, key=sum, default=(False, False, False))
        counts.update(notes=1, program=program, velocity=velocity)
        if not note.is_drum and not note.is_pedalled:
            counts.update(unpedalled=1, length=length)
    ends = [note.start for notes in after.values() for note in notes]
    theirs = seconds_at(file, max(note.start for note in before))
    counts.update(
        songs=1, timing=abs(seconds_at(other, max(ends, default=0)) - theirs) <= theirs / 100
    )
    return counts


def _judge(note: Note, other: Note) -> tuple[bool, bool, bool]:
    return (
        note.program == other.program,
        abs(note.velocity - other.velocity) <= 4,
        abs(note.length - other.length) <= max(1 / 8, 0.15 * note.length),
    )

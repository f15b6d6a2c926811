"""How a decoded MIDI file sounds beside its source, both read by mido and not by our reader."""

import io
from collections import Counter, defaultdict, deque
from operator import itemgetter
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


def _clock(file: mido.MidiFile) -> tuple[np.ndarray, np.ndarray]:
    """Quarter notes and seconds at each change of tempo, and long after the last."""
    tempos = {0: 500_000}
    for track in file.tracks:
        ticks = np.cumsum([message.time for message in track]).tolist()
        tempos |= {t: m.tempo for t, m in zip(ticks, track, strict=True) if m.type == "set_tempo"}
    starts, microseconds = np.array(sorted(tempos.items())).T
    quarters = np.append(starts, starts[-1] + 10**5 * file.ticks_per_beat) / file.ticks_per_beat
    return quarters, np.append(0, np.cumsum(np.diff(quarters) * microseconds / 1e6))


def seconds_at(file: mido.MidiFile, quarters: float) -> float:
    return float(np.interp(quarters, *_clock(file)))


def compare(source: bytes, decoded: bytes) -> Counter[str]:
    """Counts of the source's notes, and of those that come back right. Empty if mido refuses it.

    A song may have got a new grid, so the two are lined up by quarter notes or by seconds,
    whichever finds more of the onsets.
    """
    file = open_midi(source)
    if file is None or not (before := notes_of(file)):
        return Counter()
    other = mido.MidiFile(file=io.BytesIO(decoded))
    after = notes_of(other)
    counts = _count(before, after)
    if counts["found"] < len(before):
        counts = max(counts, _count(before, _retimed(after, other, file)), key=itemgetter("found"))
    theirs = seconds_at(file, max(note.start for note in before))
    ours = seconds_at(other, max((note.start for note in after), default=0))
    return counts + Counter(songs=1, timing=int(abs(ours - theirs) <= theirs / 100))


def _retimed(notes: list[Note], own: mido.MidiFile, other: mido.MidiFile) -> list[Note]:
    """At the same seconds, in the other file's quarter notes."""
    spans = np.reshape([(note.start, note.start + note.length) for note in notes], (-1, 2))
    moved = np.interp(np.interp(spans, *_clock(own)), *_clock(other)[::-1]).tolist()
    return [n._replace(start=a, length=b - a) for n, (a, b) in zip(notes, moved, strict=True)]


def _count(before: list[Note], after: list[Note]) -> Counter[str]:
    """A note's counterpart is the most similar one of its pitch within the tolerance."""
    by_place, counts = defaultdict(list), Counter[str]()
    for note in after:
        by_place[note.pitch, int(note.start)].append(note)
    for note in before:
        beats = {int(note.start - TOLERANCE), int(note.start + TOLERANCE)}
        near = [each for beat in beats for each in by_place[note.pitch, beat]]
        verdicts = [_judge(note, e) for e in near if abs(e.start - note.start) <= TOLERANCE]
        program, velocity, length = max(verdicts, key=sum, default=(False, False, False))
        counts.update(notes=1, found=bool(verdicts), program=program, velocity=velocity)
        if not note.is_drum and not note.is_pedalled:
            counts.update(unpedalled=1, length=length)
    return counts


def _judge(note: Note, other: Note) -> tuple[bool, bool, bool]:
    return (
        note.program == other.program,
        abs(note.velocity - other.velocity) <= 4,
        abs(note.length - other.length) <= max(1 / 8, 0.15 * note.length),
    )

"""What a MIDI file holds, once its oddities are settled."""

from typing import NamedTuple

from corpus.arrays import Ints, Longs

MAX_DENOMINATOR = 64  # a time signature with a shorter beat is ignored
DEFAULT_VOLUME, DEFAULT_PAN = 100, 64


class Part(NamedTuple):
    """The pitched notes, or the drum notes, of one (track, port, MIDI channel)."""

    track: int
    port: int
    midi_channel: int
    program: int  # the one that most of its notes sound with
    is_drum: bool
    name: str


class Notes(NamedTuple):
    """Every note-on with a velocity, by part and then by time."""

    part_starts: Ints  # part p owns the notes part_starts[p]:part_starts[p + 1]
    ticks: Longs
    pitches: Ints
    velocities: Ints
    duration_ticks: Longs


class Voicing(NamedTuple):
    """For each note, the state of its MIDI channel."""

    programs: Ints
    volumes: Ints
    pans: Ints
    held_ticks: Longs  # its duration, lengthened by the sustain pedal


class Tempos(NamedTuple):
    """Tempo changes in order, one per tick at most. The first is at tick 0."""

    ticks: Longs
    microseconds_per_quarter: Longs


class Meters(NamedTuple):
    """Time signatures in order, one per tick at most. The first is at tick 0."""

    ticks: Longs
    numerators: Ints  # 1 to 255
    denominators: Ints  # a power of two, up to MAX_DENOMINATOR


class Marker(NamedTuple):
    """A text that names a place in the song, such as "Verse 2"."""

    tick: int
    text: str


class Performance(NamedTuple):
    """A file's notes in the file's own time. Every part has a note."""

    ticks_per_quarter: int
    parts: tuple[Part, ...]
    notes: Notes
    tempos: Tempos
    meters: Meters
    repairs: tuple[str, ...] = ()  # what was skipped or changed, in fixed phrases
    voicing: Voicing | None = None  # read only on request
    markers: tuple[Marker, ...] = ()  # in order; read with the voicing
    signatures: frozenset[int] = frozenset()  # sharps of key signatures; read with the voicing

"""The quantized song: all that the tokens keep."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs

STEPS_PER_QUARTER = 24
STEPS_PER_WHOLE = 4 * STEPS_PER_QUARTER
MAX_NUMERATOR = 255
MAX_MEASURE_STEPS = MAX_NUMERATOR * STEPS_PER_WHOLE
MIN_TEMPO = 4  # the slowest that a MIDI file can state
MAX_TEMPO = 1_000
PITCH_COUNT = 128
LONGEST_NOTE_STEPS = 224 * STEPS_PER_QUARTER

ROLES = ("drums", "bass", "chords", "melody", "ornament")
DRUMS, BASS, CHORDS, MELODY, ORNAMENT = range(len(ROLES))


class Score(NamedTuple):
    """Onsets on a grid of measures by channels. All arrays are contiguous and writable.

    Cell `measure * channel_count + channel` owns the onsets `cell_starts[cell]` up to
    `cell_starts[cell + 1]`. They are distinct, and sorted by step and then by pitch.
    Drums, if any, are channel 0, and a bass is the first pitched channel.
    """

    tempo: int  # quarter notes per minute
    roles: Ints  # per channel
    programs: Ints
    numerators: Ints  # per measure
    denominators: Ints
    measure_steps: Ints  # at least 1; differs from the meter's length in a pickup or cut measure
    cell_starts: Ints
    steps: Ints  # per onset, from the start of its measure
    pitches: Ints

    @property
    def channel_count(self) -> int:
        return len(self.roles)

    @property
    def measure_count(self) -> int:
        return len(self.measure_steps)

    def cell(self, measure: int, channel: int) -> slice:
        """Its share of `steps` and `pitches`."""
        number = measure * self.channel_count + channel
        return slice(self.cell_starts[number], self.cell_starts[number + 1])

    def measure_starts(self) -> Ints:
        """Each measure's distance from the start of the song, in steps."""
        return np.cumsum(self.measure_steps, dtype=np.int32) - self.measure_steps

    def measures_at(self, times: Ints | Longs) -> Longs:
        """The measure that holds each of these distances from the start, or the nearest one."""
        return np.maximum(np.searchsorted(self.measure_starts(), times, "right") - 1, 0)

    def onsets(self) -> Onsets:
        cells = np.repeat(
            np.arange(len(self.cell_starts) - 1, dtype=np.int32), np.diff(self.cell_starts)
        )
        measures, channels = np.divmod(cells, self.channel_count)
        return Onsets(measures, channels, self.steps, self.pitches)

    def same_as(self, other: Score) -> bool:
        return all(np.array_equal(getattr(self, f), getattr(other, f)) for f in self._fields)


class Onsets(NamedTuple):
    """A score's onsets as parallel columns."""

    measures: Ints
    channels: Ints
    steps: Ints
    pitches: Ints


class Expression(NamedTuple):
    """How a score is played."""

    velocities: Ints  # per onset
    lengths: Floats  # in steps, with the sustain pedal folded in
    programs: Ints
    volumes: Ints  # per channel
    pans: Ints
    tempo_times: Ints  # per change from the score's tempo: steps from the start of the song, rising
    tempos: Ints


class ChannelOrigin(NamedTuple):
    """Where a channel is in its file. A merged kit names its first part."""

    track: int
    port: int
    midi_channel: int
    name: str
    shift: float  # quarter notes added to its onsets before quantizing


class Traits(NamedTuple):
    """What users filter songs on."""

    meter: str  # the prevailing one, as "4/4"
    key: str | None  # as "Eb major"; None without pitched notes
    grid_fit: float  # 0 for onsets unrelated to the beat, 1 for onsets exactly on the grid
    has_drums: bool
    has_bass: bool
    solo_piano: bool
    classical_style: bool
    barline_shift: float  # quarter notes by which our barlines follow the file's
    merged_share: float  # of the distinct notes, those that fell on another of their pitch


class Transcription(NamedTuple):
    """A performance as a musician would write it down."""

    score: Score
    origins: tuple[ChannelOrigin, ...]  # per channel
    part_channels: Ints  # the channel that each of the performance's parts went to
    note_times: Ints  # where each of its notes went, in steps from the start of the song
    traits: Traits

"""Music as tables of notes, channels and measures, which are easy to take apart and to join."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Bools, Ints, Longs
from corpus.limits import MAX_CHANNELS
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME
from corpus.score.model import BASS, CHORDS, PITCH_COUNT, Expression, Score
from corpus.score.music import Music

CHANNEL = np.dtype([(name, np.int32) for name in ("role", "program", "volume", "pan")])
MEASURE = np.dtype([(name, np.int32) for name in ("numerator", "denominator", "steps")])
TEMPO = np.dtype([("time", np.int32), ("tempo", np.int32)])
NOTE = np.dtype(
    [
        *[(name, np.int32) for name in ("measure", "channel", "step", "pitch")],
        *[("velocity", np.int32), ("length", np.float64), ("program", np.int32)],
        ("is_new", np.bool_),  # a model wrote it
    ],
    align=True,
)


class Sheet(NamedTuple):
    """Notes and channels may come in any order. Without expression, notes have no length."""

    tempo: int
    tempos: np.ndarray  # the changes from it
    channels: np.ndarray
    measures: np.ndarray
    notes: np.ndarray

    @classmethod
    def of(cls, music: Music) -> Sheet:
        score, played = music
        levels = (played.volumes, played.pans) if played else (DEFAULT_VOLUME, DEFAULT_PAN)
        touch = (played.velocities, played.lengths, played.programs) if played else ()
        return cls(
            score.tempo,
            _table(TEMPO, played.tempo_times, played.tempos) if played else np.zeros(0, TEMPO),
            _table(CHANNEL, score.roles, score.programs, *levels),
            _table(MEASURE, score.numerators, score.denominators, score.measure_steps),
            _table(NOTE, *score.onsets(), *touch),
        )

    def music(self, expression: bool) -> Music:
        """Its channels must be in a header's order. Of equal onsets, the first is kept."""
        width, barlines = len(self.channels), self.barlines()
        cells = self.notes["measure"].astype(np.int64) * width + self.notes["channel"]
        keys = cells << 32 | self.notes["step"] * PITCH_COUNT + self.notes["pitch"]
        rows = np.unique(keys, return_index=True)[1]
        starts = cells[rows].searchsorted(np.arange(len(self.measures) * width + 1))
        roles, programs, *levels = _columns(self.channels)
        _, channels, steps, pitches, *touch, _ = (column[rows] for column in _columns(self.notes))
        numerators, denominators, lengths = _columns(self.measures)
        header = self.tempo, roles, programs, numerators, denominators, lengths
        score = Score(*header, starts.astype(np.int32), steps, pitches)
        if not expression:
            return Music(score)
        sounding, firsts = np.unique(channels, return_index=True)
        programs[sounding] = touch[-1][firsts]
        tempos = _columns(self.tempos[self.tempos["time"] < barlines[-1]])
        return Music(score, Expression(*touch, *levels, *tempos))

    def barlines(self) -> Longs:
        """The start of each measure, and then the end of the last, in steps."""
        return np.append(0, self.measures["steps"].cumsum())

    def with_notes(self, kept: Bools) -> Sheet:
        return self._replace(notes=self.notes.compress(kept))

    def with_channels(self, order: Sequence[int] | Ints | Longs) -> Sheet:
        """Only these, in this order."""
        places = np.full(len(self.channels), -1)
        places[order] = np.arange(len(order))
        notes = self.notes.compress(places[self.notes["channel"]] >= 0)
        notes["channel"] = places[notes["channel"]]
        return self._replace(channels=self.channels[order], notes=notes)

    def until(self, measure: int) -> Sheet:
        tempos = self.tempos[self.tempos["time"] < self.measures["steps"][:measure].sum()]
        earlier = self.with_notes(self.notes["measure"] < measure)
        return earlier._replace(measures=self.measures[:measure], tempos=tempos)

    def since(self, measure: int) -> Sheet:
        """It begins in the tempo that is in force."""
        notes, tempos = self.notes[self.notes["measure"] >= measure], self.tempos.copy()
        notes["measure"] -= measure
        tempos["time"] -= self.measures["steps"][:measure].sum()
        past = int(tempos["time"].searchsorted(0, "right"))
        tempo = int(tempos["tempo"][past - 1]) if past else self.tempo
        return Sheet(tempo, tempos[past:], self.channels, self.measures[measure:], notes)

    def without(self, gap: range) -> Sheet:
        """These measures are silent."""
        measures = self.notes["measure"]
        return self.with_notes((measures < gap.start) | (measures >= gap.stop))

    def ringing_until(self, measure: int) -> Sheet:
        """The notes before this measure end at its barline, if not before."""
        notes, barlines = self.notes.copy(), self.barlines()
        left = barlines[measure] - barlines[notes["measure"]] - notes["step"]
        np.minimum(notes["length"], left, out=notes["length"], where=left > 0)
        return self._replace(notes=notes)

    def note_counts(self) -> Longs:
        return np.bincount(self.notes["channel"], minlength=len(self.channels))

    def mean_pitches(self) -> np.ndarray:
        """Of each channel; 0 for a silent one."""
        sums = np.bincount(self.notes["channel"], self.notes["pitch"], len(self.channels))
        return np.asarray(sums / self.note_counts().clip(1))

    def header_order(self, mean_pitches: np.ndarray | None = None) -> Longs:
        """The channels as a header lists them: drums, bass, and the others by rising pitch."""
        pitches = self.mean_pitches() if mean_pitches is None else mean_pitches
        roles = self.channels["role"]
        return np.lexsort((self.channels["program"], roles, pitches, roles.clip(max=CHORDS)))

    def sounding(self) -> Longs:
        """The channels that have notes, in a header's order. A header needs one, silent or not."""
        order = self.header_order()
        has_notes = self.note_counts()[order] > 0
        return order[has_notes] if has_notes.any() else order[:1]

    def with_answer(self, answer: Sheet, measure: int) -> Sheet:
        """An answer's notes, from this measure on, in the channels that sound like its own."""
        channels, places = list(self.channels), []
        free = dict(enumerate(map(_sound, self.channels)))
        for channel in answer.channels:
            place = next((own for own in free if free[own] == _sound(channel)), len(channels))
            if free.pop(place, None) is None:
                channels.append(channel)
            places.append(place)
        notes = answer.notes.copy()
        notes["channel"] = np.take(places, notes["channel"])
        notes["measure"] += measure
        return self._replace(channels=np.array(channels[:MAX_CHANNELS], CHANNEL)).with_new(notes)

    def with_new(self, notes: np.ndarray) -> Sheet:
        """Those that lie outside its measures or channels are left out."""
        notes = notes[notes["measure"] < len(self.measures)]
        fits = notes["step"] < self.measures["steps"][notes["measure"]]
        notes = notes[fits & (notes["channel"] < len(self.channels))]
        notes["is_new"] = True
        return self._replace(notes=np.concatenate([self.notes, notes]))


def _sound(channel: np.void) -> tuple[int, ...]:
    """A song has one kit and one bass, whatever their programs."""
    return (channel["role"],) if channel["role"] <= BASS else (channel["role"], channel["program"])


def _table(dtype: np.dtype[np.void], first: Ints, *others: object) -> np.ndarray:
    table = np.zeros(len(first), dtype)
    for name, column in zip(dtype.names or (), (first, *others), strict=False):
        table[name] = column
    return table


def _columns(table: np.ndarray) -> list[np.ndarray]:
    return [table[name].copy() for name in table.dtype.names or ()]

"""From a transcribed file to its chords, keys and sections."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.beats import lay_beats
from corpus.harmony.chords import find_chords
from corpus.harmony.chromas import beat_chromas, pitched_tones
from corpus.harmony.cues import describe_measures
from corpus.harmony.keys import find_keys
from corpus.harmony.markers import marked_sections
from corpus.harmony.model import (
    MODES,
    NO_CHORD,
    OCTAVE,
    QUALITIES,
    Analysis,
    Chord,
    Key,
    Section,
    numeral,
)
from corpus.harmony.paths import run_starts
from corpus.harmony.sections import divide, name_sections, section_starts
from corpus.midi.model import Performance
from corpus.score.model import STEPS_PER_QUARTER, Score, Transcription


class Harmony(NamedTuple):
    """An analysis with its chords still in arrays. They end with a NO_CHORD at the song's end."""

    chords: Longs  # rows of root, quality, bass, and tonic plus 12 if the key is minor
    starts: Longs  # in steps
    keys: tuple[Key, ...]
    sections: tuple[Section, ...]

    def as_analysis(self, score: Score) -> Analysis:
        starts, lengths = self.starts / STEPS_PER_QUARTER, np.diff(self.starts) / STEPS_PER_QUARTER
        rows = zip(starts.tolist(), lengths.tolist(), self.chords.tolist(), strict=False)
        chords = tuple(
            Chord(start, length, root, QUALITIES[kind], bass, numeral(root - key, QUALITIES[kind]))
            for start, length, (root, kind, bass, key) in rows
            if kind != NO_CHORD
        )
        measure_starts = (score.measure_starts() / STEPS_PER_QUARTER).tolist()
        return Analysis(chords, self.keys, self.sections, tuple(measure_starts))


def find_harmony(performance: Performance, transcription: Transcription) -> Harmony:
    """The performance must have its voicing."""
    score = transcription.score
    beats = lay_beats(score)
    chromas = beat_chromas(pitched_tones(performance, transcription), beats)
    marked = marked_sections(performance.markers, performance.ticks_per_quarter, score)
    blocks = divide(describe_measures(score, chromas, beats), marked)
    keys = find_keys(chromas, beats, section_starts(blocks), performance.signatures)
    sections = name_sections(blocks, marked, keys)
    chords = _with_keys(find_chords(chromas, beats), keys, beats.measures)
    changes = run_starts(chords @ (32 ** np.arange(4)))
    rows = np.vstack([chords[changes], (0, NO_CHORD, 0, 0)])
    return Harmony(rows, np.append(beats.bounds[changes], beats.bounds[-1]), keys, sections)


def _with_keys(chords: Ints, keys: tuple[Key, ...], measures: Longs) -> Longs:
    """A chord that is held through a change of key becomes two, as its numeral changes."""
    numbers = [key.tonic + OCTAVE * MODES.index(key.mode) for key in keys] or [0]
    places = np.searchsorted([key.measure for key in keys[1:]], measures, "right")
    return np.column_stack([chords, np.take(numbers, places)])

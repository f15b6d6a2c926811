"""People's labels of chords, keys and sections, and the songs that they belong to."""

import csv
import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Floats, Ints, Longs
from corpus.beat.grid import find_grid
from corpus.harmony.beats import Beats, lay_beats
from corpus.harmony.chromas import Tones, beat_chromas, pitched_tones
from corpus.harmony.cues import describe_measures
from corpus.harmony.keys import find_keys
from corpus.harmony.markers import Marks
from corpus.harmony.model import Key
from corpus.harmony.sections import Block, divide, section_starts
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.score.model import STEPS_PER_QUARTER, Transcription

Rows = list[dict[str, str]]


class Heard(NamedTuple):
    performance: Performance
    transcription: Transcription
    beats: Beats
    tones: Tones
    chromas: Ints
    file_quarters: Floats  # of each note, before any new grid

    def on_grid(self, quarters: ArrayLike) -> Floats:
        """Labels count the file's quarter notes. They move with the notes around them."""
        old, places = np.unique(self.file_quarters, return_index=True)
        new = self.performance.notes.ticks[places] / self.performance.ticks_per_quarter
        return np.add(quarters, np.interp(quarters, old, new - old))

    def rows_at(self, rows: Rows, steps: ArrayLike) -> Longs:
        """The place of the row that is in force at each time on the grid, or -1."""
        starts, ends = (
            STEPS_PER_QUARTER * self.on_grid([float(row.get(name, "inf")) for row in rows])
            for name in ("start", "end")
        )
        places = np.searchsorted(starts, steps, "right") - 1
        return np.where(steps < ends[places], places, -1)

    def rows_by_measure(self, rows: Rows) -> Longs:
        score = self.transcription.score
        return self.rows_at(rows, score.measure_starts() + score.measure_steps / 2).clip(0)

    def divided(self, marks: Marks) -> tuple[Block, tuple[Key, ...]]:
        """The first block of its sections, and its keys."""
        texture = describe_measures(self.transcription.score, self.chromas, self.beats)
        blocks = divide(texture, marks)
        return blocks[0], find_keys(self.chromas, self.beats, section_starts(blocks))


def hear(path: Path, keep_grid: bool = False) -> Heard:
    return hear_bytes(path.read_bytes(), keep_grid)


def hear_bytes(data: bytes, keep_grid: bool = False) -> Heard:
    played = read_midi(data, voicing=True)
    performance, transcription, _ = find_grid(played, keep_grid)
    beats, tones = lay_beats(transcription.score), pitched_tones(performance, transcription)
    quarters = played.notes.ticks / played.ticks_per_quarter
    return Heard(performance, transcription, beats, tones, beat_chromas(tones, beats), quarters)


def read_labels(table: Path) -> dict[str, Rows]:
    """The rows of each file."""
    songs = defaultdict(list)
    with table.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            songs[row["path"]].append(row)
    return dict(songs)


def title_of(path: Path) -> str:
    """The same for all versions of a song."""
    return re.sub(r"(\.\d+)?\.mid$|\W", "", path.name.lower())


def is_kept_for_testing(name: str) -> bool:
    """A fifth of the piano arrangements are never fitted or tuned on."""
    return zlib.crc32(name.encode()) % 5 == 0

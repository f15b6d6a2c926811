"""People's labels of chords, keys and sections, and the songs that they belong to."""

import csv
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints
from corpus.harmony.beats import Beats, lay_beats
from corpus.harmony.chromas import Tones, beat_chromas, pitched_tones
from corpus.midi.model import Performance
from corpus.midi.reader import read_midi
from corpus.score.model import Transcription
from corpus.score.transcribe import transcribe

Rows = list[dict[str, str]]


class Heard(NamedTuple):
    performance: Performance
    transcription: Transcription
    beats: Beats
    tones: Tones
    chromas: Ints


def hear(path: Path) -> Heard:
    """On the file's own grid, in which its labels are given."""
    performance = read_midi(path.read_bytes(), voicing=True)
    transcription = transcribe(performance)
    beats, tones = lay_beats(transcription.score), pitched_tones(performance, transcription)
    return Heard(performance, transcription, beats, tones, beat_chromas(tones, beats))


def read_labels(table: Path) -> dict[str, Rows]:
    """The rows of each file."""
    songs = defaultdict(list)
    with table.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            songs[row["path"]].append(row)
    return dict(songs)


def is_kept_for_testing(name: str) -> bool:
    """A fifth of the piano arrangements are never fitted or tuned on."""
    return zlib.crc32(name.encode()) % 5 == 0


def rows_at(rows: Rows, quarters: Floats) -> np.ndarray:
    """The place of the row that is in force at each time, or -1."""
    places = np.searchsorted([float(row["start"]) for row in rows], quarters, "right") - 1
    ends = np.array([float(row.get("end", "inf")) for row in rows])
    return np.where(quarters < ends[places], places, -1)

"""A file's harmony and form, without a database."""

from corpus.beat.grid import find_grid
from corpus.convert import read_performance
from corpus.harmony.analyzer import find_harmony
from corpus.harmony.model import Analysis
from corpus.inputs import Midi


def analyze(midi: Midi, *, keep_grid: bool = False) -> Analysis:
    """The chords, keys and sections of a MIDI file. `keep_grid` is as in `tokenize`."""
    performance, transcription, _ = find_grid(read_performance(midi, voicing=True), keep_grid)
    return find_harmony(performance, transcription).as_analysis(transcription.score)

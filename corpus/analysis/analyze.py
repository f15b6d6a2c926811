"""A file's harmony and form, without a database."""

from corpus.convert import read_performance
from corpus.harmony.analyzer import find_harmony
from corpus.harmony.model import Analysis
from corpus.inputs import Midi
from corpus.score.transcribe import transcribe


def analyze(midi: Midi) -> Analysis:
    """The chords, keys and sections of a MIDI file."""
    performance = read_performance(midi, voicing=True)
    transcription = transcribe(performance)
    return find_harmony(performance, transcription).as_analysis(transcription.score)

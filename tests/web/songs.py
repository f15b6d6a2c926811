"""Made-up songs of any size."""

import numpy as np

from corpus.midi.writer import write_midi
from corpus.score.model import CHORDS, STEPS_PER_WHOLE, Score
from corpus.score.perform import perform


def wall_of_notes(channels, measures):
    """A MIDI file with a random whole note in every cell."""
    cells = channels * measures
    pitches = np.random.default_rng(0).integers(40, 90, cells)
    parts = [CHORDS] * channels, np.arange(channels) % 80
    meters = [4] * measures, [4] * measures, [STEPS_PER_WHOLE] * measures
    columns = *parts, *meters, np.arange(cells + 1), np.zeros(cells), pitches
    return write_midi(perform(Score(400, *(np.array(each, np.int32) for each in columns))))

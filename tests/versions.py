"""Invented songs, and versions of them, for the tests of families and search."""

import numpy as np

from corpus.convert import Decoded
from tests.corpora import query
from tests.tokenizer.music import moved, song

RHYTHMS = [(0, 1, 1.5, 3), (0, 0.5, 1, 2, 3.5), (0, 1.5, 2, 2.5), (0, 2, 2.5, 3, 3.5)]


def melody(seed, measures=32):
    random = np.random.default_rng(seed)
    return [
        {beat: int(random.integers(67, 84)) for beat in RHYTHMS[random.integers(len(RHYTHMS))]}
        for _ in range(measures)
    ]


def arranged(cells, arrangement=0, semitones=0):
    """A score of the melody over drums and a bass line of the arrangement's own."""
    random = np.random.default_rng([arrangement, *cells[0].values()])
    bass = [{beat: int(random.integers(31, 43)) for beat in (0, 2)} for _ in cells]
    drums = [{0: 36, 1: 38, 2: 36, 3: 38}] * len(cells)
    return song(drums=drums, bass=moved(bass, semitones), melody=moved(cells, semitones))


def stretched(cells, factor):
    """In note values that are so many times as long."""
    longer = [{} for _ in range(int(len(cells) * factor))]
    for measure, cell in enumerate(cells):
        for beat, pitch in cell.items():
            later, place = divmod((4 * measure + beat) * factor, 4)
            longer[int(later)][place] = pitch
    return longer


def midi(score):
    return Decoded(score).to_midi()


def version(seed, number=0):
    """Each has its own key, bass line and length of introduction."""
    return midi(arranged(melody([seed, number + 1], number % 3) + melody(seed), number, number % 7))


def by_name(corpus, column):
    rows = query(corpus, f"SELECT path, {column} FROM songs WHERE live")
    return {path.rpartition("/")[2].removesuffix(".mid"): value for path, value in rows}

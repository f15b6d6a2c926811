"""Small songs whose chords and form are plain."""

from corpus.harmony.model import CHORD_TONES
from corpus.midi.writer import write_midi
from tests.score.playing import drums, part, play

VERSE = [(0, "maj"), (9, "min"), (5, "maj"), (7, "maj")] * 2
CHORUS = [(5, "maj"), (7, "7"), *[(0, "maj")] * 2, (2, "min"), (7, "7"), *[(0, "maj")] * 2]


def song(bars, more=()):
    """A bass, a piano and drums, with one chord in each bar."""
    low, high = [], []
    for bar, (root, quality) in enumerate(bars):
        for beat in range(4 * bar, 4 * bar + 4):
            low.append((beat, 36 + root % 12, 0.9))
            high += [(beat, 60 + (root + tone) % 12, 0.9) for tone in CHORD_TONES[quality]]
    return write_midi(play(part(low, 33), part(high), drums(len(bars)), *more))

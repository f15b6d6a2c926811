"""The chord of each beat."""

import numpy as np

from corpus.arrays import Ints
from corpus.harmony.beats import DOWNBEAT, MIDDLE, WEAK, Beats
from corpus.harmony.chromas import CHROMA_COUNT, INNER, MID, SOUNDING, profile_around
from corpus.harmony.model import CHORD_TONES, NO_CHORD, OCTAVE, QUALITIES
from corpus.harmony.network import ONE, Singles, load_network
from corpus.harmony.paths import best_path

# The network's outputs for each root: a quality, and the bass's interval above the root.
# Where an inversion has the very notes of another root's chord, it is left to that one.
SHAPES = [
    (quality, interval)
    for quality, tones in CHORD_TONES.items()
    for interval in (tones[:1] if quality in ("sus2", "sus4", "dim7", "aug") else tones)
]
_POOLED = [SOUNDING, MID, INNER]
INPUT_CHROMAS = CHROMA_COUNT + len(_POOLED) + 1

_CHORDS = np.array(
    [
        (root, QUALITIES.index(quality), (root + interval) % OCTAVE)
        for root in range(OCTAVE)
        for quality, interval in SHAPES
    ],
    np.int32,
)
_CHANGE_COSTS = np.array([3 * ONE // 2, ONE // 2, ONE // 4])  # by accent
_SCALE_REACH = 32  # beats


def chord_inputs(chromas: Ints, beats: Beats) -> Singles:
    """The beat's chromas, what its half measure has at all, the scale around it, and its accent."""
    is_strong = beats.accents != WEAK
    halves = np.add.reduceat(chromas[:, _POOLED], np.flatnonzero(is_strong))
    heard = (2 * halves).clip(max=ONE)[is_strong.cumsum() - 1]
    scale = profile_around(chromas[:, SOUNDING], _SCALE_REACH)
    accents = ONE * (beats.accents[:, None] == (DOWNBEAT, MIDDLE))
    parts = chromas, heard, scale, accents
    return np.hstack([part.reshape(len(chromas), -1) for part in parts], dtype=np.float32)


def find_chords(chromas: Ints, beats: Beats) -> Ints:
    """A row of root, quality and bass for each beat. A chord lasts through rests in its measure."""
    scores = load_network("chords")(chord_inputs(chromas, beats)).reshape(len(chromas), -1)
    is_heard = chromas[:, SOUNDING].any(axis=1)
    scores[~is_heard] = 0
    chords = _CHORDS[best_path(scores, _CHANGE_COSTS[beats.accents])]
    is_silent = ~np.logical_or.reduceat(is_heard, beats.firsts)[beats.measures]
    is_silent[: is_heard.argmax()] = True
    chords[is_silent] = 0, NO_CHORD, 0
    return chords

"""The strength of a link: two songs' shared shingles, borne out by aligning them."""

import numpy as np

from corpus.index.alignment import PACE, coverage
from corpus.index.lines import OCTAVE
from corpus.index.sketches import NO_TRIAD, TRIAD, Sketch

LEAST_SIMILARITY = 0.008  # less is mostly chance, which grows with the square of the corpus
LEAST_STRENGTH = 0.0003
FAMILY_STRENGTH = 0.0014
# Just enough to join a family of this song alone, which can then take in no other song of it.
MEDLEY_STRENGTH = FAMILY_STRENGTH

_COPY = 0.6  # a similarity that needs no proof
_FAINT, _NO_COVERAGE = 0.02, 0.01  # the usual similarity and coverage of strangers
_UNALIGNED = 0.03  # what shingles count for alone, as they must in music without a steady beat
_MEDLEY_LENGTH, _MEDLEY_COVERAGE = 1.3, 0.5  # against those of a song in it
_SURELY, _PERHAPS = 4 * FAMILY_STRENGTH, 0.5 * FAMILY_STRENGTH
_THREE_CHORDS = 0.85  # of the beats; such songs, as blues are, agree by chance
_BEYOND_CHANCE = 0.07  # even for those; the hash of a whole song alone gives more


def strength(similarity: float, semitones: int, one: Sketch, other: Sketch) -> float:
    """From 0 to 1, and the same either way round. `semitones` lead from one up to the other."""
    if similarity >= _COPY:
        return similarity
    if _order(one) > _order(other):
        one, other, semitones = other, one, -semitones
    trials = []
    for ratio in _ratios(other.tempo / one.tempo):
        there = back = coverage(one.beats, other.beats, semitones, round(PACE * ratio))
        if there >= _NO_COVERAGE or similarity >= _FAINT:
            back = coverage(other.beats, one.beats, -semitones, round(PACE / ratio))
        trials.append((there + back, there, back, len(one.beats) * ratio))
    total, there, back, length = max(trials)
    found = similarity * (total / 2 + _UNALIGNED)
    is_weak = found >= FAMILY_STRENGTH and similarity < _BEYOND_CHANCE
    if is_weak and _plainness(one) + _plainness(other) >= 2 * _THREE_CHORDS:
        found = max(found / 3, _PERHAPS)
    (short, of_short), (long, of_long) = sorted([(length, there), (len(other.beats), back)])
    if long > _MEDLEY_LENGTH * short and of_long < _MEDLEY_COVERAGE * of_short:
        return MEDLEY_STRENGTH if found >= _SURELY else min(found, _PERHAPS)
    return found


def _order(sketch: Sketch) -> tuple[int, int, bytes]:
    return len(sketch.beats), sketch.tempo, sketch.beats.tobytes()


def _plainness(sketch: Sketch) -> float:
    """The share of its triads that stand on I, IV and V, in the key that has the most."""
    triads = sketch.beats >> TRIAD & 31
    roots = np.bincount(triads[triads != NO_TRIAD] % OCTAVE, minlength=OCTAVE).tolist()
    most: int = max(roots[key] + roots[key - 5] + roots[key - 7] for key in range(OCTAVE))
    return most / max(sum(roots), 1)


def _ratios(of_tempos: float) -> set[float]:
    """How many beats of the other song one of the first may last."""
    rise = max(of_tempos, 1 / of_tempos)
    if 1.75 < rise < 2.4:
        return {1, 2 if of_tempos > 1 else 0.5}
    return {1, of_tempos} if 1.23 < rise < 3.5 else {1}

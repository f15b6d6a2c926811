"""A grid for music that ignores its file's beat."""

import numpy as np

from corpus.arrays import Floats
from corpus.beat.bars import find_bars
from corpus.beat.features import SLOTS
from corpus.beat.following import follow
from corpus.beat.network import RATIOS, Opinion, favourite, listen
from corpus.beat.pulse import accents_of, find_period
from corpus.beat.rewriting import on_beats
from corpus.beat.timeline import Sounds, nearest, sounds_in_seconds
from corpus.midi.model import Performance

MAX_SECONDS = 3600
_LEAST_SECONDS, _LEAST_NOTES = 4, 16  # some grid would fit fewer by chance
_SHORTEST_PERIOD, _LONGEST_PERIOD = 0.27, 1.2
_OFF_BEAT_SHARE = 0.03


def track(performance: Performance) -> Performance | None:
    """None if it is too short or too long to try."""
    sounds = sounds_in_seconds(performance)
    first, last = sounds.starts.min(), sounds.starts.max()
    if len(sounds.starts) < _LEAST_NOTES or not first + _LEAST_SECONDS <= last <= MAX_SECONDS:
        return None
    accents = accents_of(sounds)
    period = find_period(sounds.starts, accents)
    beats, counted, opinion = _hear(sounds, accents, period)
    better = period * RATIOS[favourite(opinion.ratios)]
    if better != period and _SHORTEST_PERIOD <= better <= _LONGEST_PERIOD:
        period = better
        beats, counted, opinion = _hear(sounds, accents, period)
    if (opinion.slots[0] < -1).mean() > _OFF_BEAT_SHARE:
        beats, counted, opinion = _hear(sounds, _true_accents(counted, opinion), period)
    return on_beats(performance, beats, find_bars(opinion.places))


def _hear(sounds: Sounds, accents: Floats, period: float) -> tuple[Floats, Sounds, Opinion]:
    beats = follow(sounds, accents, period)
    counted = sounds.in_beats(beats)
    pace = float(np.median(np.diff(beats)))
    return beats, counted, listen(counted, int(counted.starts.max()) + 2, pace)


def _true_accents(counted: Sounds, opinion: Opinion) -> Floats:
    """Only for the notes on which the network hears the beat, whether or not they are loud."""
    beats, slots = np.divmod(nearest(SLOTS * counted.starts), SLOTS)
    return np.maximum(opinion.slots[slots, beats] + 2.0, 0.01) * counted.velocities

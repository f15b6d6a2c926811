"""A grid for music that ignores its file's beat."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats
from corpus.beat.bars import find_bars
from corpus.beat.features import SLOTS, describe_beats
from corpus.beat.following import follow
from corpus.beat.network import RATIOS, Opinion, favourite, judge_beats, judge_places
from corpus.beat.pulse import accents_of, find_period
from corpus.beat.rewriting import on_beats
from corpus.beat.timeline import Sounds, nearest, sounds_in_seconds
from corpus.midi.model import Performance
from corpus.score.network import Singles

MAX_SECONDS = 3600
_LEAST_SECONDS, _LEAST_NOTES = 4, 16  # some grid would fit fewer by chance
_SHORTEST_PERIOD, _LONGEST_PERIOD = 0.27, 1.2
_OFF_BEAT_SHARE = 0.03


class _Attempt(NamedTuple):
    beats: Floats  # in seconds
    counted: Sounds  # in those beats
    features: Singles
    opinion: Opinion


def track(performance: Performance) -> Performance | None:
    """None if it is too short or too long to try."""
    sounds = sounds_in_seconds(performance)
    first, last = sounds.starts.min(), sounds.starts.max()
    if len(sounds.starts) < _LEAST_NOTES or not first + _LEAST_SECONDS <= last <= MAX_SECONDS:
        return None
    accents = accents_of(sounds)
    period = find_period(sounds.starts, accents)
    attempt = _hear(sounds, accents, period)
    better = period * RATIOS[favourite(attempt.opinion.ratios)]
    if better != period and _SHORTEST_PERIOD <= better <= _LONGEST_PERIOD:
        period = better
        attempt = _hear(sounds, accents, period)
    if (attempt.opinion.slots[0] < -1).mean() > _OFF_BEAT_SHARE:
        attempt = _hear(sounds, _true_accents(attempt.counted, attempt.opinion), period)
    return on_beats(performance, attempt.beats, find_bars(judge_places(attempt.features)))


def _hear(sounds: Sounds, accents: Floats, period: float) -> _Attempt:
    beats = follow(sounds, accents, period)
    counted = sounds.in_beats(beats)
    pace = float(np.median(np.diff(beats)))
    features = describe_beats(counted, int(counted.starts.max()) + 2, pace)
    return _Attempt(beats, counted, features, judge_beats(features))


def _true_accents(counted: Sounds, opinion: Opinion) -> Floats:
    """Only for the notes on which the network hears the beat, whether or not they are loud."""
    beats, slots = np.divmod(nearest(SLOTS * counted.starts), SLOTS)
    accents: Floats = np.maximum(opinion.slots[slots, beats] + 2.0, 0.01) * counted.velocities
    return accents

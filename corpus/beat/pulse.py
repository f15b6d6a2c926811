"""How strongly each note is accented, and the steadiest pulse among the accents."""

import numpy as np

from corpus.arrays import Floats
from corpus.beat.timeline import Sounds, interpolate, nearest
from corpus.kernel import lean_kernel
from corpus.score.accents import DRUM_KINDS

_DRUM_ACCENTS = np.array([2.5, 2.5, 1.5, 0.4, 0.6, 0.3])[DRUM_KINDS]  # kick, snare, crash and so on
_FRAME_SECONDS = 0.01
_PERIODS = 0.33 * np.cumprod(np.full(300, 1.004))  # seconds, to 55 beats a minute
_USUAL_PERIOD = 0.56
_LAG_COUNT = 460  # frames in four of the longest periods


def accents_of(sounds: Sounds) -> Floats:
    """Long, low and loud notes tend to be on the beat. The sounds are timed in seconds."""
    pitched = (0.4 + np.minimum(sounds.ends - sounds.starts, 1)) * (1 + (sounds.pitches < 52))
    return np.where(sounds.is_drum, _DRUM_ACCENTS[sounds.pitches], pitched) * sounds.velocities


def envelope(frames: Floats, weights: Floats, size: int) -> Floats:
    """Weights by frame, smeared so that a loose chord is one event, and with loud ones tamed."""
    return np.sqrt(blurred(np.bincount(nearest(frames), weights, size), 2))


def blurred(values: Floats, times: int = 1) -> Floats:
    for _ in range(times):
        spread = 2 * values
        spread[1:] += values[:-1]
        spread[:-1] += values[1:]
        values = spread / 4
    return values


def find_period(starts: Floats, accents: Floats) -> float:
    """The seconds per beat at which accents recur most, with its halves or thirds and its bars."""
    frames = starts / _FRAME_SECONDS
    likeness = np.zeros(_LAG_COUNT)
    _correlate(envelope(frames, accents, int(frames.max()) + 2 + _LAG_COUNT), likeness)
    relief = likeness - blurred(likeness, 80)
    lags = np.arange(_LAG_COUNT, dtype=np.float64) * _FRAME_SECONDS

    def at(beats: float) -> Floats:
        return interpolate(beats * _PERIODS, lags, relief)

    divided = np.maximum(at(1 / 2), (at(1 / 3) + at(2 / 3)) / 2)
    strength = divided / 2 + at(1) + at(2) + np.maximum(at(3), at(4))
    strangeness = _PERIODS / _USUAL_PERIOD + _USUAL_PERIOD / _PERIODS - 2
    return float(_PERIODS[(strength / (1 + strangeness)).argmax()])


@lean_kernel
def _correlate(values: Floats, likeness: Floats) -> None:
    for frame in range(len(values) - len(likeness)):
        value, later = values[frame], values[frame:]
        if value:
            for lag in range(len(likeness)):
                likeness[lag] += value * later[lag]

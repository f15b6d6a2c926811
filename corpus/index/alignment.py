"""How much of one song another accounts for, when their sketches are laid along each other.

The path follows the other song beat by beat. At a price it jumps to any place there, since versions
differ in their form. Each beat on the path earns the log-odds that it agrees by more than chance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Ints, Longs
from corpus.index.fingerprints import combine
from corpus.index.lines import OCTAVE
from corpus.index.sketches import EARLY, LATE, LOWEST, MOST_BEATS, NO_NOTE, NO_TRIAD, TOPS, TRIAD
from corpus.kernel import kernel, subkernel
from corpus.kernel.arrays import fill, zeros

type Shorts = NDArray[np.int16]

PACE = 12  # beats of the other song to twelve of the own, when both have the same note values
_FASTEST = 4 * PACE

# The kinds of sound that a beat is asked about: three pitch classes and a triad, or their absence.
_TUNE, _LOW, _CHORD, _KINDS = 0, OCTAVE + 1, 2 * OCTAVE + 2, 4 * OCTAVE + 3
_FULL = 10  # a sound's presence in a beat
_IN_ANOTHER_CHANNEL = 7  # the melody is often not the channel that was taken for it
_SHARES = 64
_CONTEXTS = 1 << 12
_BLOCK = 64  # beats that vector instructions take at once
_JUMP = 1_280
_PADDING = 2_400  # added to the most that a song can earn, so that a few beats prove nothing


class _Rules(NamedTuple):
    """The first two are for the melody and for the harmony."""

    odds: Ints  # by the share of beats that have a sound: its points where present, and absent
    weights: Ints  # by how often a beat's context occurs in its song, and whether its sound is new
    triads: Ints  # one's presence in another


def _rules() -> _Rules:
    chance = np.clip(np.arange(_SHARES + 1) / _SHARES, 0.06, 0.9)
    # A version keeps so much of the sound, and has the rest by chance.
    odds = [
        points * np.log([kept / chance + 1 - kept, np.full_like(chance, 1 - kept)]).T
        for points, kept in ((12, 0.6), (8, 0.4))
    ]
    # A loop says little more for being played again, and a note little more for being held.
    times = np.arange(MOST_BEATS + 1).clip(1)[:, None]
    weights = [np.maximum(8 * times**-power * [0.4, 1], 1) for power in (0.3, 0.6)]
    notes = [{r, (r + third) % OCTAVE, (r + 7) % OCTAVE} for third in (4, 3) for r in range(OCTAVE)]
    triads = [[max(len(a & b) - 1, 0) * _FULL // 2 for b in [*notes, set()]] for a in notes]
    return _Rules(*(np.round(table).astype(np.int32) for table in (odds, weights, triads)))


_RULES = _rules()


def coverage(own: Ints, other: Ints, semitones: int, pace: int) -> float:
    """From 0 to nearly 1. The own beats are moved up by `semitones`."""
    earned, most = _align(own, other, semitones % OCTAVE, min(pace, _FASTEST), _RULES)
    return earned / (most + _PADDING)


@kernel
def _align(own: Ints, other: Ints, semitones: int, pace: int, rules: _Rules) -> tuple[int, int]:
    """The best path's points, and those of a path on which everything agrees."""
    size, margin = (len(other) + _BLOCK - 1) // _BLOCK * _BLOCK, _FASTEST // PACE
    points, most = zeros((_KINDS, size + margin), np.int16), zeros(_KINDS, np.int32)
    _find_points(other, rules, points, most)
    sounds, weights = np.empty((len(own), 4), np.int32), np.empty((len(own), 4), np.int32)
    _ask(own, semitones, sounds)
    _weigh(sounds, rules, np.empty(len(own), np.int64), np.empty(_CONTEXTS, np.int32), weights)
    # By the other song's beat at which a path ends: how far it is behind the best so far.
    paths, following = np.empty(size + margin, np.int16), np.empty(size + margin, np.int16)
    fill(paths, -_JUMP)
    fill(following, -_JUMP)
    earned = possible = gain = 0
    for beat in range(len(own)):
        stride = (beat + 1) * pace // PACE - beat * pace // PACE
        asked = sounds[beat]
        late = points[asked[1]][pace // (2 * PACE) :]
        rows = points[asked[0]], late, points[asked[2]], points[asked[3]]
        gain = _extend(paths[margin - stride :], gain, *rows, weights[beat], following[margin:])
        paths, following, earned = following, paths, earned + gain
        for sound in range(4):
            possible += most[asked[sound]] * weights[beat, sound]
    return earned, possible


@subkernel
def _extend(
    paths: Shorts,
    lead: int,
    early: Shorts,
    late: Shorts,
    low: Shorts,
    chord: Shorts,
    weights: Ints,
    following: Shorts,
) -> int:
    """By one beat. Returns the best path's new lead. This compiles to vector instructions."""
    first, second, third, fourth = weights[0], weights[1], weights[2], weights[3]
    best = np.int16(0)
    for place in range(len(following)):
        gain = early[place] * first + late[place] * second
        gain += low[place] * third + chord[place] * fourth
        path = np.int16(max(np.int16(paths[place] - lead), np.int16(-_JUMP)) + gain)
        following[place], best = path, max(best, path)
    return int(best)


@subkernel
def _find_points(beats: Ints, rules: _Rules, points: Shorts, most: Ints) -> None:
    """What each kind of sound earns at each beat, and at best. A common one earns less."""
    for pitch_class in range(OCTAVE):
        tune, low = points[_TUNE + pitch_class], points[_LOW + pitch_class]
        for place in range(len(beats)):
            beat = beats[place]
            is_sung = (beat >> EARLY & 15 == pitch_class) | (beat >> LATE & 15 == pitch_class)
            is_top = beat >> TOPS + pitch_class & 1
            tune[place] = max(_FULL * is_sung, _IN_ANOTHER_CHANNEL * is_top)
            low[place] = _FULL * (beat >> LOWEST & 15 == pitch_class)
        most[_TUNE + pitch_class] = _to_points(tune[: len(beats)], rules.odds[0])
        most[_LOW + pitch_class] = _to_points(low[: len(beats)], rules.odds[1])
    for triad in range(NO_TRIAD):
        chord, presences = points[_CHORD + triad], rules.triads[triad]
        for place in range(len(beats)):
            chord[place] = presences[np.uint32(beats[place] >> TRIAD & 31)]
        most[_CHORD + triad] = _to_points(chord[: len(beats)], rules.odds[1])


@subkernel
def _to_points(presences: Shorts, odds: Ints) -> int:
    total = 0
    for place in range(len(presences)):
        total += presences[place]
    share = total * _SHARES // max(_FULL * len(presences), 1)
    present, absent = odds[share, 0], odds[share, 1]
    for place in range(len(presences)):
        rise = np.uint16(presences[place] * (present - absent) + _FULL // 2)
        presences[place] = absent + rise // np.uint16(_FULL)
    return int(present)


@subkernel
def _ask(beats: Ints, semitones: int, sounds: Ints) -> None:
    for place, beat in enumerate(beats):
        sounds[place, 0] = _TUNE + _moved(beat >> EARLY & 15, NO_NOTE, semitones)
        sounds[place, 1] = _TUNE + _moved(beat >> LATE & 15, NO_NOTE, semitones)
        sounds[place, 2] = _LOW + _moved(beat >> LOWEST & 15, NO_NOTE, semitones)
        sounds[place, 3] = _CHORD + _moved(beat >> TRIAD & 31, NO_TRIAD, semitones)


@subkernel
def _moved(sound: int, nothing: int, semitones: int) -> int:
    if sound == nothing:
        return sound
    return sound + semitones - OCTAVE * (sound % OCTAVE + semitones >= OCTAVE)


@subkernel
def _weigh(sounds: Ints, rules: _Rules, contexts: Longs, counts: Ints, weights: Ints) -> None:
    """A beat's context is the melody's last eight intervals, or the last eight lowest notes."""
    for part in range(2):
        fill(counts, 0)
        recent = 0
        for beat in range(len(sounds)):
            early, late = sounds[beat, 0], sounds[beat, 1]
            tune = recent << 12 | _step(sounds[beat - 1, 1], early) << 6 | _step(early, late)
            recent = (recent << 6 | sounds[beat, 2] if part else tune) & (1 << 48) - 1
            contexts[beat] = combine(recent, part) >> 8 & _CONTEXTS - 1
            counts[contexts[beat]] += 1
        for beat in range(len(sounds)):
            for sound in range(2 * part, 2 * part + 2):
                before = sounds[beat, 0] if sound == 1 else sounds[beat - 1, max(sound, 1)]
                is_new = int(sounds[beat, sound] != before)
                weights[beat, sound] = rules.weights[part, counts[contexts[beat]], is_new]


@subkernel
def _step(note: int, following: int) -> int:
    if note == NO_NOTE or following == NO_NOTE:
        return OCTAVE + int(following == NO_NOTE)
    return following - note + OCTAVE * (following < note)

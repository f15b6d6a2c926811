"""What the network that finds the bass and the melody is told of each voice.

The order and the scales are those of roles.json. To change either is to fit it again.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.score.habits import (
    BARS,
    BUSY,
    CHORD_COUNT,
    FIRST_TIME,
    LAST_TIME,
    NOTES,
    OVERLAPS,
    PITCH_SQUARES,
    PITCH_STEPS,
    PITCH_SUM,
    RHYTHMS,
    SOUNDING,
    VELOCITY_SUM,
)
from corpus.score.instruments import MIDI_CHANNEL, PROGRAM
from corpus.score.model import STEPS_PER_WHOLE
from corpus.score.network import Singles


class Manner(NamedTuple):
    """How a voice plays. Each field is scaled to vary by about 1."""

    register: float
    pitch_spread: float
    loudness: float
    single_notes: float  # highest if it never strikes two at once
    thinness: float  # highest if no two ever sound together
    note_length: float
    time_sounding: float
    bars_played: float
    chords_per_bar_played: float
    late_entry: float
    early_exit: float
    pitch_variety: float
    rhythm_variety: float
    chords_per_bar_of_song: float


_MANNER_SIZE = len(Manner._fields)
_REGISTER = Manner._fields.index("register")
_SHARE_COUNT = PITCH_STEPS - OVERLAPS  # the habits that are taken as shares of a voice's chords
_OWN_SIZE = _MANNER_SIZE + _SHARE_COUNT
_PROGRAMS_PER_FAMILY = 8

# Where each block of a voice's features starts. Its own come first: its manner, then its shares.
_SHARES = _MANNER_SIZE
_FROM_MEAN = _SHARES + _SHARE_COUNT  # each of its own, less the mean of all voices
_BELOW_HIGHEST = _FROM_MEAN + _OWN_SIZE  # each field of its manner
_ABOVE_LOWEST_REGISTER = _BELOW_HIGHEST + _MANNER_SIZE
_SHARE_OF_BARS = _ABOVE_LOWEST_REGISTER + 1
_PROGRAMS = _SHARE_OF_BARS + 1  # from here on, one of each block is set
_FAMILIES = _PROGRAMS + 128
MIDI_CHANNELS = _FAMILIES + 128 // _PROGRAMS_PER_FAMILY
FEATURE_COUNT = MIDI_CHANNELS + 16


@allocating
def describe_voices(instruments: Ints, kit: int, habits: Longs) -> Singles:
    """A row of features for each voice. That of the drums is blank."""
    features = zeros((len(habits), FEATURE_COUNT), np.float32)
    start, end = habits[0, FIRST_TIME], 0
    for voice in range(len(habits)):
        start, end = min(start, habits[voice, FIRST_TIME]), max(end, habits[voice, LAST_TIME])
    for voice in range(len(habits)):
        if voice != kit:
            _describe_own(habits[voice], start, end - start + STEPS_PER_WHOLE, features[voice])
            program = instruments[voice, PROGRAM]
            features[voice, _PROGRAMS + program] = 1
            features[voice, _FAMILIES + program // _PROGRAMS_PER_FAMILY] = 1
            features[voice, MIDI_CHANNELS + instruments[voice, MIDI_CHANNEL]] = 1
    _compare(habits, kit, features)
    return features


@subkernel
def _describe_own(habits: Longs, start: int, span: int, features: Singles) -> None:
    for column, value in enumerate(_manner(habits, start, span)):
        features[column] = value
    for share in range(_SHARE_COUNT):
        features[_SHARES + share] = 3 * np.sqrt(habits[OVERLAPS + share] / habits[CHORD_COUNT])


@subkernel
def _manner(habits: Longs, start: int, span: int) -> Manner:
    """Of a voice in a song that begins at step `start` and lasts `span` steps."""
    notes, chords, bars = habits[NOTES], habits[CHORD_COUNT], habits[BARS]
    mean_pitch = habits[PITCH_SUM] / notes
    pitches_used = 0  # for over a hundredth of its time
    for column in range(PITCH_STEPS, len(habits)):
        pitches_used += 100 * habits[column] > habits[SOUNDING]
    return Manner(
        register=(mean_pitch - 60) / 12,
        pitch_spread=np.sqrt(max(habits[PITCH_SQUARES] / notes - mean_pitch * mean_pitch, 0.0)) / 4,
        loudness=habits[VELOCITY_SUM] / notes / 32 - 3,
        single_notes=2 * chords / notes,
        thinness=2 * habits[BUSY] / habits[SOUNDING],
        note_length=np.sqrt(habits[SOUNDING] / notes) / 3,
        time_sounding=2 * habits[BUSY] / span,
        bars_played=3 * bars * STEPS_PER_WHOLE / span,
        chords_per_bar_played=np.sqrt(chords / bars),
        late_entry=3 * np.sqrt((habits[FIRST_TIME] - start) / span),
        early_exit=3 * np.sqrt(1 - (habits[LAST_TIME] - start) / span),
        pitch_variety=np.sqrt(pitches_used),
        rhythm_variety=np.sqrt(habits[RHYTHMS]) / 2,
        chords_per_bar_of_song=np.sqrt(chords * STEPS_PER_WHOLE / span),
    )


@subkernel
def _compare(habits: Longs, kit: int, features: Singles) -> None:
    """Set each voice against the mean of all, weighted by their bars, and against the extremes."""
    for column in range(_OWN_SIZE):
        total = bars = 0.0
        highest, lowest = -np.inf, np.inf
        for voice in range(len(habits)):
            if voice != kit:
                value = features[voice, column]
                total += habits[voice, BARS] * value
                bars += habits[voice, BARS]
                highest, lowest = max(highest, value), min(lowest, value)
        for voice in range(len(habits)):
            if voice != kit:
                value = features[voice, column]
                features[voice, _FROM_MEAN + column] = value - total / bars
                if column < _MANNER_SIZE:
                    features[voice, _BELOW_HIGHEST + column] = np.sqrt(highest - value)
                if column == _REGISTER:
                    features[voice, _ABOVE_LOWEST_REGISTER] = np.sqrt(value - lowest)
                    features[voice, _SHARE_OF_BARS] = 2 * habits[voice, BARS] / bars

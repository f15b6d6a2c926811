"""Which voice is the bass, which the melody, and the order of channels."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import stable_order, zeros
from corpus.midi.model import Part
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
from corpus.score.model import BASS, CHORDS, DRUMS, MELODY, ORNAMENT, STEPS_PER_WHOLE
from corpus.score.network import Network, Singles, evaluate

PROGRAM, _MIDI_CHANNEL, IS_DRUM, _NAMED_ROLE = range(4)

# A voice's features: its own, then how they differ from the other voices', then what it plays on.
_MEASURED = 14
_OWN = _MEASURED + PITCH_STEPS - OVERLAPS
_RANKS = 2 * _OWN
PROGRAMS = _RANKS + _MEASURED + 2
_FAMILIES = PROGRAMS + 128
MIDI_CHANNELS = _FAMILIES + 16
FEATURE_COUNT = MIDI_CHANNELS + 16

# Odds are natural logarithms, against the song having nothing in that role.
_NAME_ODDS = 5.0
_LEAST_BASS_ODDS = 0.0
_LEAST_MELODY_ODDS = -1.0
_BASS_NAME = re.compile(r"bass(?!oon|\W*(dr|cl|tromb))|\bbas\b|\bbajo|\bbaixo")
_MELODY_NAME = re.compile(r"melod(?!ic)|vocal|\bcanto\b|gesang|soprano$|lead\W*vo|\bvo(ice|x|ce)$")
_BACKING_NAME = re.compile(r"back|\bbg|harm|counter|echo|d(ou)?bl|[2-9]")


def list_instruments(parts: Sequence[Part]) -> Ints:
    """A row for each part, with the columns PROGRAM, _MIDI_CHANNEL, IS_DRUM and _NAMED_ROLE."""
    cells = [n for p in parts for n in (p.program, p.midi_channel, p.is_drum, _named_role(p.name))]
    return np.fromiter(cells, np.int32, len(cells)).reshape(len(parts), -1)


@allocating
def assign_roles(network: Network, instruments: Ints, kit: int, habits: Longs) -> tuple[Ints, Ints]:
    """Each channel's voice and role: drums, bass, then the others by rising mean pitch."""
    odds = evaluate(network, describe_voices(instruments, kit, habits))
    for voice in range(len(instruments)):
        if instruments[voice, _NAMED_ROLE] >= 0:
            odds[voice, instruments[voice, _NAMED_ROLE]] += _NAME_ODDS
    return _cast(odds, habits, kit)


@lru_cache(maxsize=4096)
def _named_role(name: str) -> int:
    """The output of the network that a track's name speaks for, or -1."""
    name = name.lower().strip()
    if _BASS_NAME.search(name):
        return 0
    return 1 if _MELODY_NAME.search(name) and not _BACKING_NAME.search(name) else -1


@allocating
def describe_voices(instruments: Ints, kit: int, habits: Longs) -> Singles:
    """The network's inputs. Its outputs are each voice's odds of being the bass and the melody."""
    features = zeros((len(habits), FEATURE_COUNT), np.float32)
    start, end = habits[0, FIRST_TIME], 0
    for voice in range(len(habits)):
        start, end = min(start, habits[voice, FIRST_TIME]), max(end, habits[voice, LAST_TIME])
    for voice in range(len(habits)):
        if voice != kit:
            _describe_own(habits[voice], start, end - start + STEPS_PER_WHOLE, features[voice])
            features[voice, PROGRAMS + instruments[voice, PROGRAM]] = 1
            features[voice, _FAMILIES + instruments[voice, PROGRAM] // 8] = 1
            features[voice, MIDI_CHANNELS + instruments[voice, _MIDI_CHANNEL]] = 1
    _compare(habits, kit, features)
    return features


@subkernel
def _describe_own(habits: Longs, start: int, span: int, features: Singles) -> None:
    """Register, loudness, texture, presence and variety, each scaled to vary by about 1."""
    notes, chords, bars = habits[NOTES], habits[CHORD_COUNT], habits[BARS]
    mean = habits[PITCH_SUM] / notes
    pitches_used = 0
    for column in range(PITCH_STEPS, len(habits)):
        pitches_used += 100 * habits[column] > habits[SOUNDING]
    features[0] = (mean - 60) / 12
    features[1] = np.sqrt(max(habits[PITCH_SQUARES] / notes - mean * mean, 0.0)) / 4
    features[2] = habits[VELOCITY_SUM] / notes / 32 - 3
    features[3] = 2 * chords / notes
    features[4] = 2 * habits[BUSY] / habits[SOUNDING]
    features[5] = np.sqrt(habits[SOUNDING] / notes) / 3
    features[6] = 2 * habits[BUSY] / span
    features[7] = 3 * bars * STEPS_PER_WHOLE / span
    features[8] = np.sqrt(chords / bars)
    features[9] = 3 * np.sqrt((habits[FIRST_TIME] - start) / span)
    features[10] = 3 * np.sqrt(1 - (habits[LAST_TIME] - start) / span)
    features[11] = np.sqrt(pitches_used)
    features[12] = np.sqrt(habits[RHYTHMS]) / 2
    features[13] = np.sqrt(chords * STEPS_PER_WHOLE / span)
    for column in range(OVERLAPS, PITCH_STEPS):
        features[_MEASURED + column - OVERLAPS] = 3 * np.sqrt(habits[column] / chords)


@subkernel
def _compare(habits: Longs, kit: int, features: Singles) -> None:
    """Set each voice against the mean of all, weighted by their bars, and against the extremes."""
    for column in range(_OWN):
        total = weight = 0.0
        highest, lowest = -np.inf, np.inf
        for voice in range(len(habits)):
            if voice != kit:
                value = features[voice, column]
                total += habits[voice, BARS] * value
                weight += habits[voice, BARS]
                highest, lowest = max(highest, value), min(lowest, value)
        for voice in range(len(habits)):
            if voice != kit:
                value = features[voice, column]
                features[voice, _OWN + column] = value - total / weight
                if column < _MEASURED:
                    features[voice, _RANKS + column] = np.sqrt(highest - value)
                if column == 0:
                    features[voice, PROGRAMS - 2] = np.sqrt(value - lowest)
                    features[voice, PROGRAMS - 1] = 2 * habits[voice, BARS] / weight


@allocating
def _cast(odds: Singles, habits: Longs, kit: int) -> tuple[Ints, Ints]:
    channel_voices, roles = np.empty(len(habits), np.int32), np.empty(len(habits), np.int32)
    mean_pitches = np.empty(len(habits), np.float64)
    for voice in range(len(habits)):
        mean_pitches[voice] = habits[voice, PITCH_SUM] / habits[voice, NOTES]
    order = stable_order(mean_pitches)
    bass = _likeliest(odds[:, 0], _LEAST_BASS_ODDS, kit, kit)
    melody = _likeliest(odds[:, 1], _LEAST_MELODY_ODDS, kit, bass)
    if melody >= 0 and len(order) == 1 + (kit >= 0) and _is_harmonic(habits[melody]):
        melody = -1  # alone and in chords, like a solo piano
    channel = 0
    for voice, role in ((kit, DRUMS), (bass, BASS)):
        if voice >= 0:
            channel_voices[channel], roles[channel] = voice, role
            channel += 1
    for voice in order:
        if voice != kit and voice != bass:
            harmonic = _is_harmonic(habits[voice])
            channel_voices[channel] = voice
            roles[channel] = MELODY if voice == melody else CHORDS if harmonic else ORNAMENT
            channel += 1
    return channel_voices, roles


@subkernel
def _is_harmonic(habits: Longs) -> bool:
    """Whether one and a half notes sound at once, on average."""
    return bool(2 * habits[SOUNDING] >= 3 * habits[BUSY])


@subkernel
def _likeliest(odds: Singles, least: float, kit: int, taken: int) -> int:
    """The voice with the best odds, or -1 if none has better than the least."""
    best, highest = -1, least
    for voice in range(len(odds)):
        if voice != kit and voice != taken and odds[voice] > highest:
            best, highest = voice, odds[voice]
    return best

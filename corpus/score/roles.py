"""Which voice is the bass, which the melody, and the order of channels."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import stable_order
from corpus.score.habits import BUSY, NOTES, PITCH_SUM, SOUNDING
from corpus.score.instruments import NAMED_ROLE, PROGRAM
from corpus.score.model import BASS, CHORDS, DRUMS, MELODY, ORNAMENT
from corpus.score.network import Network, Singles, evaluate
from corpus.score.voices import Voices

RATED_ROLES = BASS, MELODY  # the network's outputs
_BASS_ODDS, _MELODY_ODDS = RATED_ROLES.index(BASS), RATED_ROLES.index(MELODY)

# Odds are natural logarithms, against the song having nothing in that role.
_NAME_ODDS = 5.0
_LEAST_BASS_ODDS = 0.0
_LEAST_MELODY_ODDS = -1.0
_NOBODY = -1
_BASS_PROGRAMS = 32, 39
_HIGHEST_LONE_BASS = 50  # a mean pitch, as is the next
_HIGHEST_BASS = 60  # some bass sounds are written an octave high, so this yields to a program


@allocating
def assign_roles(
    network: Network, features: Singles, voices: Voices, habits: Longs
) -> tuple[Ints, Ints]:
    """Each channel's voice and role. The bass is chosen first, and the melody from the rest."""
    odds, kit = evaluate(network, features), voices.kit
    _heed_names(voices.instruments, odds)
    _heed_registers(voices.instruments, habits, kit, odds)
    bass = _likeliest(odds[:, _BASS_ODDS], _LEAST_BASS_ODDS, kit, _NOBODY)
    melody = _likeliest(odds[:, _MELODY_ODDS], _LEAST_MELODY_ODDS, kit, bass)
    pitched_count = len(habits) - (kit != _NOBODY)
    if melody != _NOBODY and pitched_count == 1 and _is_harmonic(habits[melody]):
        melody = _NOBODY  # alone and in chords, like a solo piano
    return _seat(habits, kit, bass, melody)


@subkernel
def _heed_names(instruments: Ints, odds: Singles) -> None:
    for voice in range(len(instruments)):
        if instruments[voice, NAMED_ROLE] == BASS:
            odds[voice, _BASS_ODDS] += _NAME_ODDS
        elif instruments[voice, NAMED_ROLE] == MELODY:
            odds[voice, _MELODY_ODDS] += _NAME_ODDS


@subkernel
def _heed_registers(instruments: Ints, habits: Longs, kit: int, odds: Singles) -> None:
    """The network takes whatever is lowest and repeats for a bass, however high it lies.

    A line with no other beside it is the bass or the melody, by its register and its labels alone.
    """
    is_alone = len(habits) - (kit != _NOBODY) == 1
    for voice in range(len(habits)):
        named, program = instruments[voice, NAMED_ROLE], instruments[voice, PROGRAM]
        is_labelled = named == BASS or _BASS_PROGRAMS[0] <= program <= _BASS_PROGRAMS[1]
        pitch = habits[voice, PITCH_SUM] / habits[voice, NOTES]
        if is_alone and voice != kit and not _is_harmonic(habits[voice]):
            is_low = pitch < (_HIGHEST_BASS if is_labelled else _HIGHEST_LONE_BASS)
            odds[voice, _BASS_ODDS] = np.inf if is_low and named != MELODY else -np.inf
            odds[voice, _MELODY_ODDS] = np.inf
        elif pitch >= _HIGHEST_BASS and not is_labelled:
            odds[voice, _BASS_ODDS] = -np.inf


@subkernel
def _likeliest(odds: Singles, least: float, kit: int, taken: int) -> int:
    """The voice with the best odds, if any has better than the least."""
    best, highest = _NOBODY, least
    for voice in range(len(odds)):
        if voice != kit and voice != taken and odds[voice] > highest:
            best, highest = voice, odds[voice]
    return best


@allocating
def _seat(habits: Longs, kit: int, bass: int, melody: int) -> tuple[Ints, Ints]:
    """Channels run drums, bass, then the others by rising mean pitch."""
    channel_voices, roles = np.empty(len(habits), np.int32), np.empty(len(habits), np.int32)
    mean_pitches = np.empty(len(habits), np.float64)
    for voice in range(len(habits)):
        mean_pitches[voice] = habits[voice, PITCH_SUM] / habits[voice, NOTES]
    channel = 0
    for voice, role in ((kit, DRUMS), (bass, BASS)):
        if voice != _NOBODY:
            channel_voices[channel], roles[channel] = voice, role
            channel += 1
    for voice in stable_order(mean_pitches):
        if voice in (kit, bass):
            continue
        channel_voices[channel] = voice
        if voice == melody:
            roles[channel] = MELODY
        elif _is_harmonic(habits[voice]):
            roles[channel] = CHORDS
        else:
            roles[channel] = ORNAMENT
        channel += 1
    return channel_voices, roles


@subkernel
def _is_harmonic(habits: Longs) -> bool:
    """Whether one and a half notes sound at once, on average."""
    return bool(2 * habits[SOUNDING] >= 3 * habits[BUSY])

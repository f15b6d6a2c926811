"""Which voice is the bass, which the melody, and the order of channels."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import stable_order
from corpus.score.habits import BUSY, NOTES, PITCH_SUM, SOUNDING
from corpus.score.instruments import NAMED_ROLE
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


@allocating
def assign_roles(
    network: Network, features: Singles, voices: Voices, habits: Longs
) -> tuple[Ints, Ints]:
    """Each channel's voice and role. The bass is chosen first, and the melody from the rest."""
    odds, kit = evaluate(network, features), voices.kit
    _heed_names(voices.instruments, odds)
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

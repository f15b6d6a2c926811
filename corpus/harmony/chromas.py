"""What sounds in each beat, by pitch class.

Little depends on how many instruments play a note, so that a band looks much like a piano.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.harmony.beats import Beats
from corpus.harmony.model import OCTAVE
from corpus.harmony.network import ONE
from corpus.kernel import lean_kernel
from corpus.midi.model import Performance
from corpus.score.model import BASS, DRUMS, STEPS_PER_QUARTER, Transcription

CHROMA_COUNT = 9
# LOW and MID sound below a fixed pitch. INNER notes begin under a higher one, as a tune's do not.
SOUNDING, LOW, MID, INNER, SHARE, STRUCK, LOWEST, HIGHEST, STRUCK_LOWEST = range(CHROMA_COUNT)

_SLOTS = 4  # per beat
_LONGEST_SLOTS = 32 * _SLOTS  # a longer note has died away, or is stuck
_LOW_PITCH, _MID_PITCH = 52, 64
_FIRST_UNPITCHED_PROGRAM = 115  # woodblocks, toms and sound effects
_LOWEST_PIANO_KEY = 21  # below it are keyswitches
_BASS_RING_STEPS = 2 * STEPS_PER_QUARTER
# A slot has a bit by pitch class for each of the first chromas, then its lowest and highest pitch.
_BOTTOM, _TOP = INNER + 1, INNER + 2
_SILENT_SLOT = np.array([0, 0, 0, 0, 256, -1], np.int32)


class Tones(NamedTuple):
    """Pitched notes, with times in steps."""

    starts: Longs
    stops: Longs
    pitches: Ints


def pitched_tones(performance: Performance, transcription: Transcription) -> Tones:
    """A note lasts while the pedal holds it, and a bass note is heard until the next."""
    notes, voicing = performance.notes, performance.voicing
    assert voicing, "the file must be read with its voicing"
    roles = transcription.score.roles[transcription.part_channels].repeat(
        np.diff(notes.part_starts)
    )
    starts = transcription.note_times.astype(np.int64)
    lengths = voicing.held_ticks * STEPS_PER_QUARTER // performance.ticks_per_quarter
    bass = np.flatnonzero(roles == BASS)
    gaps = np.diff(starts[bass]).clip(max=_BASS_RING_STEPS)
    lengths[bass[:-1]] = np.maximum(lengths[bass[:-1]], gaps)
    kept = (roles != DRUMS) & (voicing.programs < _FIRST_UNPITCHED_PROGRAM)
    kept &= notes.pitches >= _LOWEST_PIANO_KEY
    return Tones(starts[kept], (starts + lengths)[kept], notes.pitches[kept])


def beat_chromas(tones: Tones, beats: Beats) -> Ints:
    """Beat by chroma by pitch class, from 0 to ONE."""
    count = len(beats.accents)
    firsts = beats.slots_at(tones.starts, _SLOTS).clip(max=count * _SLOTS - 1)
    stops = beats.slots_at(tones.stops, _SLOTS).clip(firsts + 1, firsts + _LONGEST_SLOTS)
    chromas = np.zeros((count, CHROMA_COUNT, OCTAVE), np.int32)
    slots = np.tile(_SILENT_SLOT, (count * _SLOTS, 1))
    _sound(firsts, stops, tones.pitches, slots, chromas)
    _gather(slots, chromas)
    return chromas


@lean_kernel
def _sound(firsts: Longs, stops: Longs, pitches: Ints, slots: Ints, chromas: Ints) -> None:
    """The lowest pitch is doubled, with 1 added unless it is struck in that slot."""
    for note, pitch in enumerate(pitches):
        first, pitch_class = firsts[note], pitch % OCTAVE
        chromas[first // _SLOTS, STRUCK, pitch_class] += 2 if first % _SLOTS == 0 else 1
        for slot in range(first, min(stops[note], len(slots))):
            chromas[slot // _SLOTS, SHARE, pitch_class] += 1
            slots[slot, SOUNDING] |= 1 << pitch_class
            slots[slot, LOW] |= (pitch < _LOW_PITCH) << pitch_class
            slots[slot, MID] |= (pitch < _MID_PITCH) << pitch_class
            slots[slot, _BOTTOM] = min(slots[slot, _BOTTOM], 2 * pitch + (slot > first))
            slots[slot, _TOP] = max(slots[slot, _TOP], pitch)
    for note, pitch in enumerate(pitches):
        if pitch < slots[firsts[note], _TOP]:
            for slot in range(firsts[note], min(stops[note], len(slots))):
                slots[slot, INNER] |= 1 << pitch % OCTAVE


@lean_kernel
def _gather(slots: Ints, chromas: Ints) -> None:
    part = ONE // _SLOTS
    for beat in range(len(chromas)):
        chroma, most_time, most_struck = chromas[beat], _SLOTS, 2
        for slot in range(beat * _SLOTS, (beat + 1) * _SLOTS):
            if not slots[slot, SOUNDING]:
                continue
            for kind in range(_BOTTOM):
                bits = slots[slot, kind]
                for pitch_class in range(OCTAVE):
                    chroma[kind, pitch_class] += part * (bits >> pitch_class & 1)
            lowest = slots[slot, _BOTTOM] // 2 % OCTAVE
            chroma[LOWEST, lowest] += part
            chroma[HIGHEST, slots[slot, _TOP] % OCTAVE] += part
            if slots[slot, _BOTTOM] % 2 == 0:
                weight = ONE if slot % _SLOTS == 0 else ONE // 2
                chroma[STRUCK_LOWEST, lowest] = max(chroma[STRUCK_LOWEST, lowest], weight)
        for pitch_class in range(OCTAVE):
            most_time = max(most_time, chroma[SHARE, pitch_class])
            most_struck = max(most_struck, chroma[STRUCK, pitch_class])
        for pitch_class in range(OCTAVE):
            chroma[SHARE, pitch_class] = ONE * chroma[SHARE, pitch_class] // most_time
            chroma[STRUCK, pitch_class] = ONE * chroma[STRUCK, pitch_class] // most_struck


def profile_around(chromas: Ints | Longs, reach: int) -> Longs:
    """For each frame, the sum of those within reach, with its strongest pitch class at ONE."""
    sums = np.cumulative_sum(chromas, axis=0, dtype=np.int64, include_initial=True)
    frames = np.arange(len(chromas))
    near = sums.take(frames + reach + 1, 0, mode="clip") - sums.take(frames - reach, 0, mode="clip")
    profiles: Longs = ONE * near // near.max(axis=-1, keepdims=True).clip(1)
    return profiles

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

CHROMA_COUNT = 7
SOUNDING, SHARE, STRUCK, LOW, LOWEST, HIGHEST, STRUCK_LOWEST = range(CHROMA_COUNT)

_SLOTS = 4  # per beat
_LONGEST_SLOTS = 32 * _SLOTS  # a longer note has died away, or is stuck
_LOW_PITCH = 52
_FIRST_UNPITCHED_PROGRAM = 115  # woodblocks, toms and sound effects
_BASS_RING_STEPS = 2 * STEPS_PER_QUARTER
_NO_LOWEST, _NO_HIGHEST = 256, -1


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
    return Tones(starts[kept], (starts + lengths)[kept], notes.pitches[kept])


def beat_chromas(tones: Tones, beats: Beats) -> Ints:
    """Beat by chroma by pitch class, from 0 to ONE."""
    count = len(beats.accents)
    firsts = beats.slots_at(tones.starts, _SLOTS).clip(max=count * _SLOTS - 1)
    stops = beats.slots_at(tones.stops, _SLOTS).clip(firsts + 1, firsts + _LONGEST_SLOTS)
    chromas = np.zeros((count, CHROMA_COUNT, OCTAVE), np.int32)
    slots = np.tile(np.array([0, 0, _NO_LOWEST, _NO_HIGHEST], np.int32), (count * _SLOTS, 1))
    _sound(firsts, stops, tones.pitches, slots, chromas)
    _gather(slots, chromas)
    return chromas


@lean_kernel
def _sound(firsts: Longs, stops: Longs, pitches: Ints, slots: Ints, chromas: Ints) -> None:
    """A slot gets a bit for each pitch class and each low one, then its lowest and highest pitch.

    The lowest is doubled, with 1 added unless it is struck there.
    """
    for note, pitch in enumerate(pitches):
        first, pitch_class = firsts[note], pitch % OCTAVE
        chromas[first // _SLOTS, STRUCK, pitch_class] += 2 if first % _SLOTS == 0 else 1
        for slot in range(first, min(stops[note], len(slots))):
            chromas[slot // _SLOTS, SHARE, pitch_class] += 1
            slots[slot, 0] |= 1 << pitch_class
            slots[slot, 1] |= (pitch < _LOW_PITCH) << pitch_class
            slots[slot, 2] = min(slots[slot, 2], 2 * pitch + (slot > first))
            slots[slot, 3] = max(slots[slot, 3], pitch)


@lean_kernel
def _gather(slots: Ints, chromas: Ints) -> None:
    part = ONE // _SLOTS
    for beat in range(len(chromas)):
        chroma, most_time, most_struck = chromas[beat], _SLOTS, 2
        for slot in range(beat * _SLOTS, (beat + 1) * _SLOTS):
            if not slots[slot, 0]:
                continue
            for pitch_class in range(OCTAVE):
                chroma[SOUNDING, pitch_class] += part * (slots[slot, 0] >> pitch_class & 1)
                chroma[LOW, pitch_class] += part * (slots[slot, 1] >> pitch_class & 1)
            lowest = slots[slot, 2] // 2 % OCTAVE
            chroma[LOWEST, lowest] += part
            chroma[HIGHEST, slots[slot, 3] % OCTAVE] += part
            if slots[slot, 2] % 2 == 0:
                weight = ONE if slot % _SLOTS == 0 else ONE // 2
                chroma[STRUCK_LOWEST, lowest] = max(chroma[STRUCK_LOWEST, lowest], weight)
        for pitch_class in range(OCTAVE):
            most_time = max(most_time, chroma[SHARE, pitch_class])
            most_struck = max(most_struck, chroma[STRUCK, pitch_class])
        for pitch_class in range(OCTAVE):
            chroma[SHARE, pitch_class] = ONE * chroma[SHARE, pitch_class] // most_time
            chroma[STRUCK, pitch_class] = ONE * chroma[STRUCK, pitch_class] // most_struck


def moving_mean(values: Ints | Longs, reach: int) -> Longs:
    """Over the frames within reach, rounded down."""
    sums = np.concatenate([np.zeros_like(values[:1]), values]).cumsum(axis=0, dtype=np.int64)
    frames = np.arange(len(values))
    firsts, stops = (frames - reach).clip(0), (frames + reach + 1).clip(max=len(values))
    means: Longs = (sums[stops] - sums[firsts]) // (stops - firsts)[:, None]
    return means

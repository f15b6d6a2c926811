"""What the networks are shown: the events on each 16th of each beat, and the beat's harmony."""

import numpy as np

from corpus.arrays import Floats, Ints
from corpus.beat.timeline import Sounds
from corpus.kernel import lean_kernel, subkernel
from corpus.score.accents import DRUM_KINDS
from corpus.score.network import Singles

SLOTS = 4  # to a beat
_DRUM_KIND_COUNT = int(DRUM_KINDS.max()) + 1
(
    _ONSET,
    _LENGTH,
    _LOW_ONSET,
    _LOW_LENGTH,
    _HIGH_LENGTH,
    _RELEASE,
    _ENTRY,  # the rest in its part before an onset
    _HOLD,  # and the time to the part's next
    _HIGH_HOLD,
    _STRAY,  # how far onsets are from the 16th, which tells triplets
    _BASS_MOVE,
    _BASS_CHANGE,
    _SHORT_CHANGE,
    _CHANGE,
    _LONG_CHANGE,
    _KIND_COUNT,
) = range(_DRUM_KIND_COUNT, _DRUM_KIND_COUNT + 16)
_DEGREES = SLOTS * _KIND_COUNT  # the first of 12 features for all notes, and 12 for low ones
FEATURE_COUNT = _DEGREES + 24 + 2
_SCALE = np.array([3, 0, 3, 0, 3, 2, 0, 3, 0, 3, 0, 2])
_KEYS = np.array([np.roll(_SCALE, tonic) for tonic in range(12)])
_LONGEST = 4.0  # beats; a note counts for no longer
_SILENT = 128


def describe_beats(sounds: Sounds, count: int, seconds_per_beat: float) -> Singles:
    """Features by beats. The sounds are timed in beats; any outside the count are left out."""
    size = SLOTS * count
    events, features = np.zeros((_KIND_COUNT, size)), np.empty((FEATURE_COUNT, count), np.float32)
    chromas, lowest = np.zeros((2, size + 2, 12), np.int32), np.full((2, size), _SILENT, np.int32)
    _describe(sounds, DRUM_KINDS, chromas, lowest, events, features)
    totals = chromas[:, : size + 1 : SLOTS].transpose(0, 2, 1)
    tonic = (_KEYS * totals[0, :, -1]).sum(axis=1).argmax()
    degrees = np.roll(np.diff(totals), -tonic, axis=1)
    features[_DEGREES:-2] = (2 * degrees / (degrees.sum(axis=1, keepdims=True) + 1)).reshape(24, -1)
    pace = min(max(seconds_per_beat, 0.2), 2.0)
    features[-2], features[-1] = 4 * pace - 2, 1 / pace - 2
    return features - np.float32(0.5)  # around 0, where a network learns quickest


@lean_kernel
def _describe(
    sounds: Sounds, drum_kinds: Ints, chromas: Ints, lowest: Ints, events: Floats, features: Singles
) -> None:
    _count(sounds, drum_kinds, chromas, lowest, events)
    _count_gaps(sounds, events)
    last_class = -1
    for slot in range(events.shape[1]):
        struck, sounding = lowest[0, slot], lowest[1, slot]
        if struck == sounding and struck < 60:
            events[_BASS_MOVE, slot], last_class = struck % 12 != last_class, struck % 12
    for register in range(2):
        for _ in range(2):  # from starts and ends to what sounds, and from that to running totals
            for slot in range(1, chromas.shape[1]):
                for lane in range(12):
                    chromas[register, slot, lane] += chromas[register, slot - 1, lane]
    for kind in range(_BASS_CHANGE, _KIND_COUNT):
        beats = 2 if kind == _BASS_CHANGE else 1 << (kind - _SHORT_CHANGE)
        _find_changes(chromas[int(kind == _BASS_CHANGE)], SLOTS * beats, events[kind])
    for kind in range(_KIND_COUNT):
        total = 0.0
        for value in events[kind]:
            total += value
        scale = 0.5 / (total / events.shape[1] + 0.05)
        for slot in range(SLOTS):
            for beat in range(features.shape[1]):
                value = scale * events[kind, SLOTS * beat + slot]
                features[SLOTS * kind + slot, beat] = np.sqrt(min(value, 16.0))


@subkernel
def _count(sounds: Sounds, drum_kinds: Ints, chromas: Ints, lowest: Ints, events: Floats) -> None:
    """`chromas` are of all notes and of low ones; `lowest` are the pitches struck and sounding."""
    starts, ends, pitches, velocities, _, is_drum = sounds
    size = events.shape[1]
    for note in range(len(starts)):
        place, pitch = SLOTS * starts[note] + 0.5, pitches[note]
        if not 0 <= place < size:
            continue
        slot, loudness = int(place), velocities[note] / 100
        events[_STRAY, slot] = max(events[_STRAY, slot], 4 * (place - slot - 0.5) ** 2)
        if is_drum[note]:
            events[drum_kinds[pitch], slot] += loudness
            continue
        length, depth = min(ends[note] - starts[note], _LONGEST), min(max(60 - pitch, 0), 20)
        stop = min(max(int(place + SLOTS * length), slot + 1), size)
        events[_ONSET, slot] += loudness
        events[_LENGTH, slot] += length
        events[_LOW_ONSET, slot] += loudness * depth / 20
        events[_LOW_LENGTH, slot] += length * depth / 20
        events[_HIGH_LENGTH, slot] = max(events[_HIGH_LENGTH, slot], length * (pitch > 64))
        events[_RELEASE, min(stop, size - 1)] += length
        for register in range(2):
            weight = depth if register else 1
            chromas[register, slot + 1, pitch % 12] += weight
            chromas[register, stop + 1, pitch % 12] -= weight
        lowest[0, slot] = min(lowest[0, slot], pitch)
        for held in range(slot, stop):
            lowest[1, held] = min(lowest[1, held], pitch)


@subkernel
def _count_gaps(sounds: Sounds, events: Floats) -> None:
    last, top = -1, 0
    for note in range(len(sounds.starts)):
        place, pitch = SLOTS * sounds.starts[note] + 0.5, sounds.pitches[note]
        if note and sounds.parts[note] != sounds.parts[note - 1]:
            last = -1
        if sounds.is_drum[note] or not 0 <= place < events.shape[1]:
            continue
        slot = int(place)
        if slot > last >= 0:
            gap = (slot - last) / SLOTS
            events[_ENTRY, slot] += min(max(gap - 1, 0), 2 * _LONGEST)
            events[_HOLD, last] += min(gap, _LONGEST)
            events[_HIGH_HOLD, last] += min(max(gap - 0.5, 0), _LONGEST) * (top >= 60)
        last, top = slot, max(top, pitch) if slot == last else pitch


@subkernel
def _find_changes(totals: Ints, reach: int, changes: Floats) -> None:
    """How unlike the pitch classes are before and after each slot."""
    for slot in range(len(changes)):
        start, stop = max(slot - reach, 0), min(slot + reach, len(changes))
        product = before_squares = after_squares = 0.0
        for lane in range(12):
            before = float(totals[slot, lane] - totals[start, lane])
            after = float(totals[stop, lane] - totals[slot, lane])
            product += before * after
            before_squares += before * before
            after_squares += after * after
        squares = before_squares * after_squares
        changes[slot] = (1 - product * product / squares) ** 2 if squares else 0.0

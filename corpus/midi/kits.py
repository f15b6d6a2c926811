"""Drums that no message declares, because their author's drum machine was on another channel."""

import re
from functools import lru_cache

import numpy as np

from corpus.arrays import Bools, Longs
from corpus.midi.model import Notes, Part, Performance
from corpus.midi.settings import TICK_BITS
from corpus.midi.sounds import DRUM_CHANNEL

_SECOND_DRUM_CHANNEL = 15  # where files for early Windows repeat the kit of channel 10
_KIT_PROGRAMS = frozenset({0, 8, 16, 24, 25, 32, 40, 48})
_NAME = re.compile(r"drum|\bperc|\bkit\b|\bkick|snare|\bhi\W?hat|\bbatt?eri|schlagz", re.IGNORECASE)
_LEAST_NOTES = 8
_NEAR = 32  # to a quarter note: notes this close are struck together
_SHORT = 4  # likewise

_KICKS, _SNARES, _CYMBALS = [35, 36], [38, 40], [42, 44, 46, 51]
_IS_KICK, _IS_SNARE, _IS_CYMBAL, _IS_COMMON = (
    np.isin(np.arange(128), keys)
    for keys in (_KICKS, _SNARES, _CYMBALS, [*_KICKS, *_SNARES, *_CYMBALS, 37, 39, 49, 54, 57])
)


def with_hidden_drums(performance: Performance) -> Performance:
    """A part that chose a pitched sound is believed, unless it copies the kit on channel 16."""
    parts, kit = list(performance.parts), None
    for place, part in enumerate(performance.parts):
        if part.is_drum or part.midi_channel == DRUM_CHANNEL:
            continue
        is_second = part.midi_channel == _SECOND_DRUM_CHANNEL
        is_named = part.program in _KIT_PROGRAMS and _names_drums(part.name)
        if part.program and not is_second and not is_named:
            continue
        own = slice(*performance.notes.part_starts[place : place + 2].tolist())
        count = own.stop - own.start
        common = np.count_nonzero(_IS_COMMON.take(performance.notes.pitches[own]))
        is_low = 10 * common >= 7 * count
        is_drum = (
            is_low
            and count >= _LEAST_NOTES
            and (is_named or not part.program)
            and _sounds_like_drums(performance, own, is_named)
        )
        if not is_drum and (is_second or (is_low and count >= _LEAST_NOTES)):
            kit = _kit_strokes(performance) if kit is None else kit
            is_drum = _copies_kit(performance, part, own, kit)
        if is_drum:
            program = part.program if part.program in _KIT_PROGRAMS else 0
            parts[place] = part._replace(is_drum=True, program=program)
    return performance._replace(parts=tuple(parts))


@lru_cache(maxsize=4096)
def _names_drums(name: str) -> bool:
    return bool(_NAME.search(name))


def _sounds_like_drums(performance: Performance, own: slice, is_named: bool) -> bool:
    """A bass line has these keys too, but not a cymbal's on top of both kicks and snares.

    With a name it is enough that the notes are short, or all on one key.
    """
    notes, quarter = performance.notes, performance.ticks_per_quarter
    ticks, pitches = notes.ticks[own], notes.pitches[own]
    is_short = _SHORT * np.median(notes.duration_ticks[own]) <= quarter
    if is_named and (is_short or pitches.min() == pitches.max()):
        return True
    with_cymbal = _are_near(ticks, ticks[_IS_CYMBAL[pitches]], quarter)
    return all(
        20 * is_kind.sum() >= len(ticks) and 4 * with_cymbal[is_kind].sum() >= is_kind.sum()
        for is_kind in (_IS_KICK[pitches], _IS_SNARE[pitches])
    )


def _copies_kit(performance: Performance, part: Part, own: slice, kit: Longs) -> bool:
    """One key on a pitched sound, such as a synth drum under the kick, is a layer and no copy."""
    pitches = performance.notes.pitches[own]
    is_slight = len(pitches) < _LEAST_NOTES or pitches.min() == pitches.max()
    if is_slight and part.program not in _KIT_PROGRAMS:
        return False
    is_copied = _are_near(_strokes(performance.notes, own), kit, performance.ticks_per_quarter)
    return bool(10 * is_copied.sum() >= 6 * len(pitches))


def _kit_strokes(performance: Performance) -> Longs:
    notes = performance.notes
    is_drum = np.repeat([part.is_drum for part in performance.parts], np.diff(notes.part_starts))
    return np.sort(_strokes(notes, is_drum))


def _strokes(notes: Notes, rows: slice | Bools) -> Longs:
    return notes.pitches[rows].astype(np.int64) << TICK_BITS | notes.ticks[rows]


def _are_near(times: Longs, others: Longs, ticks_per_quarter: int) -> Bools:
    """For each time, whether one of the sorted others is."""
    near = ticks_per_quarter // _NEAR
    found: Bools = others.searchsorted(times - near) < others.searchsorted(times + near, "right")
    return found

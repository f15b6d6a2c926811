"""Messages that make a synthesizer sound whole semitones away from the keys."""

import numpy as np

from corpus.midi.model import Performance
from corpus.midi.records import MASTER_SHIFT, PART_SHIFT, RESET, TUNING, Rows
from corpus.midi.settings import find_setting

_OCTAVE, _HIGHEST = 12, 127


def as_tuned(performance: Performance, events: Rows, rivals: list[int]) -> Performance:
    """The pitches that sound. The three shifts add up until a reset, and spare the drums."""
    notes = performance.notes
    ticks, kinds = notes.ticks, events["kind"]
    resets = find_setting(performance, events[kinds == RESET], by_port=True).since(ticks)
    settings = (
        find_setting(performance, events[kinds == TUNING], rivals),
        find_setting(performance, events[kinds == PART_SHIFT]),
        find_setting(performance, events[kinds == MASTER_SHIFT], by_port=True),
    )
    shifts = sum(each.at(ticks, 0) * (each.since(ticks) >= resets) for each in settings)
    is_pitched = np.repeat([not p.is_drum for p in performance.parts], np.diff(notes.part_starts))
    pitches = notes.pitches + shifts * is_pitched
    pitches = np.where(pitches < 0, pitches % _OCTAVE, pitches)
    pitches = np.where(pitches > _HIGHEST, _HIGHEST - (_HIGHEST - pitches) % _OCTAVE, pitches)
    return performance._replace(notes=notes._replace(pitches=pitches.astype(np.int32)))

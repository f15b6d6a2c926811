"""The volume, pan and sustain pedal under which each note sounds."""

import numpy as np

from corpus.arrays import Ints
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME, Performance, Voicing
from corpus.midi.parts import UNENDED_NOTE_QUARTERS
from corpus.midi.records import PAN, PEDAL, VOLUME, Rows
from corpus.midi.settings import find_setting

_PEDAL_DOWN = 64


def find_voicing(
    performance: Performance, programs: Ints, events: Rows, rivals: list[int]
) -> Voicing:
    notes, held = performance.notes, performance.notes.duration_ticks
    volume, pan, pedal = (
        find_setting(performance, events[events["kind"] == kind], rivals)
        for kind in (VOLUME, PAN, PEDAL)
    )
    if (pedal.values >= _PEDAL_DOWN).any():
        # A pedal pressed on the very tick of a release is meant for the next chord.
        is_pedalled = pedal.at(notes.ticks + held - 1, 0) >= _PEDAL_DOWN
        onsets = pedal.owners + notes.ticks
        lifts = np.append(pedal.moments[pedal.values < _PEDAL_DOWN], np.iinfo(np.int64).max)
        # One that is never lifted lets go soon after the last note begins.
        song_end = notes.ticks.max() + UNENDED_NOTE_QUARTERS * performance.ticks_per_quarter
        ends = np.minimum(lifts[lifts.searchsorted(onsets + held)], pedal.owners + song_end)
        held = np.where(is_pedalled, np.maximum(ends - onsets, held), held)
    levels = volume.at(notes.ticks, DEFAULT_VOLUME), pan.at(notes.ticks, DEFAULT_PAN)
    return Voicing(programs, *levels, held)

"""The volume, pan and sustain pedal under which each note sounds."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.midi.model import DEFAULT_PAN, DEFAULT_VOLUME, Performance, Voicing
from corpus.midi.parts import UNENDED_NOTE_QUARTERS
from corpus.midi.records import CHANNELS_PER_PORT, PAN, PEDAL, VOLUME, Rows

_TICK_BITS = 51  # more than the longest file has; the channel goes above them
_PEDAL_DOWN = 64


def find_voicing(performance: Performance, programs: Ints, events: Rows) -> Voicing:
    """Controllers belong to a port's MIDI channel, whichever track sets them."""
    notes = performance.notes
    numbers = [part.port * CHANNELS_PER_PORT + part.midi_channel for part in performance.parts]
    channels = np.array(numbers, np.int64).repeat(np.diff(notes.part_starts)) << _TICK_BITS
    onsets = channels | notes.ticks
    volumes = _in_force(*_settings(events, VOLUME), onsets, DEFAULT_VOLUME)
    pans = _in_force(*_settings(events, PAN), onsets, DEFAULT_PAN)
    moments, depths = _settings(events, PEDAL)
    held = notes.duration_ticks
    if (depths >= _PEDAL_DOWN).any():
        releases = onsets + held
        # A pedal pressed on the very tick of a release is meant for the next chord.
        is_pedalled = _in_force(moments, depths, releases - 1, 0) >= _PEDAL_DOWN
        lifts = np.append(moments[depths < _PEDAL_DOWN], np.iinfo(np.int64).max)
        # One that is never lifted lets go soon after the last note begins.
        song_end = notes.ticks.max() + UNENDED_NOTE_QUARTERS * performance.ticks_per_quarter
        ends = np.minimum(lifts[lifts.searchsorted(releases)], channels | song_end)
        held = np.where(is_pedalled, np.maximum(ends - onsets, held), held)
    return Voicing(programs, volumes, pans, held)


def _settings(events: Rows, kind: int) -> tuple[Longs, Ints]:
    """A controller's moments, which order by channel and then by tick, and its values."""
    rows = np.flatnonzero(events["kind"] == kind)
    moments = events["channel"][rows].astype(np.int64) << _TICK_BITS | events["tick"][rows]
    order = moments.argsort(kind="stable")
    return moments[order], events["value"][rows[order]]


def _in_force(moments: Longs, values: Ints, asked: Longs, default: int) -> Ints:
    if not len(moments):
        return np.full(len(asked), default, np.int32)
    latest = moments.searchsorted(asked, "right") - 1
    is_set = (latest >= 0) & (moments[latest] >> _TICK_BITS == asked >> _TICK_BITS)
    return np.where(is_set, values[latest], default)

"""Tracks that share a MIDI channel but ask for different programs on it.

Their author's sequencer gave each its own instrument, which a file cannot say.
"""

import numpy as np

from corpus.arrays import Ints
from corpus.midi.model import Performance
from corpus.midi.records import NONE, PROGRAM, Rows
from corpus.midi.settings import TICK_BITS, channel_of, find_senders, find_setting


def find_rivals(performance: Performance, events: Rows) -> list[int]:
    """The pitched parts that set a program at a tick where another sets a different one."""
    channels = [(part.port, part.midi_channel) for part in performance.parts if not part.is_drum]
    if len(set(channels)) == len(channels):
        return []
    pitched = [place for place, part in enumerate(performance.parts) if not part.is_drum]
    parts, changes = [performance.parts[p] for p in pitched], events[events["kind"] == PROGRAM]
    senders = find_senders(parts, changes)
    changes, senders = changes[senders != NONE], senders[senders != NONE]
    moments = np.array([channel_of(part) for part in parts])[senders] << TICK_BITS | changes["tick"]
    order = moments.argsort(kind="stable")
    moments, senders, programs = moments[order], senders[order], changes["value"][order]
    is_last = (np.diff(moments, append=NONE) != 0) | (np.diff(senders, append=NONE) != 0)
    moments, senders, programs = moments[is_last], senders[is_last], programs[is_last]
    contested = moments[1:][(np.diff(moments) == 0) & (np.diff(programs) != 0)]
    return [pitched[sender] for sender in np.unique(senders[np.isin(moments, contested)])]


def with_own_programs(
    performance: Performance, programs: Ints, events: Rows, rivals: list[int]
) -> tuple[Performance, Ints]:
    """Give the rivals, and each of their notes, the programs of their own track."""
    notes, parts = performance.notes, list(performance.parts)
    own = find_setting(performance, events[events["kind"] == PROGRAM], rivals).at(notes.ticks, NONE)
    programs = np.where(own == NONE, programs, own)
    for part in rivals:
        votes = np.bincount(programs[notes.part_starts[part] : notes.part_starts[part + 1]])
        parts[part] = parts[part]._replace(program=int(votes.argmax()))
    return performance._replace(parts=tuple(parts)), programs

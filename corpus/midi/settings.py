"""What a controller is set to when a note sounds.

A moment is an owner, such as a channel, and a tick, in one number that orders by both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.midi.model import Part, Performance
from corpus.midi.records import CHANNELS_PER_PORT, MAX_PORTS, NONE, Rows

TICK_BITS = 50  # more than the longest file has
_CHANNEL_COUNT = MAX_PORTS * CHANNELS_PER_PORT


class Setting(NamedTuple):
    """One kind of event."""

    moments: Longs  # in order
    values: Ints | Longs
    owners: Longs  # per note: the moment at tick 0 of the channel or part that it listens to

    def at(self, ticks: Longs, default: int) -> Ints:
        """The value in force for each note, at its tick."""
        if not len(self.moments):
            return np.full(len(ticks), default, np.int32)
        latest = self.moments.searchsorted(self.owners + ticks, "right") - 1
        is_set = (latest >= 0) & (self.moments[latest] >= self.owners)
        return np.where(is_set, self.values[latest], default)

    def since(self, ticks: Longs) -> Ints:
        """The tick at which that value was set, or NONE."""
        return self._replace(values=self.moments % (1 << TICK_BITS)).at(ticks, NONE)


def channel_of(part: Part) -> int:
    return part.port * CHANNELS_PER_PORT + part.midi_channel


def find_setting(
    performance: Performance, events: Rows, rivals: Sequence[int] = (), by_port: bool = False
) -> Setting:
    """Events of one kind belong to a MIDI channel or to its whole port, whichever track has them.

    But a part among the `rivals` hears only its own track's, if that has any.
    """
    listeners = np.array([channel_of(part) for part in performance.parts], np.int64)
    owners, ticks, values = events["channel"].astype(np.int64), events["tick"], events["value"]
    if by_port:
        listeners, owners = listeners // CHANNELS_PER_PORT, owners // CHANNELS_PER_PORT
    elif rivals:
        senders = find_senders([performance.parts[part] for part in rivals], events)
        rows = np.flatnonzero(senders != NONE)
        listeners[np.array(rivals)[senders[rows]]] = _CHANNEL_COUNT + senders[rows]
        owners = np.append(owners, _CHANNEL_COUNT + senders[rows])
        ticks, values = np.append(ticks, ticks[rows]), np.append(values, values[rows])
    moments = owners << TICK_BITS | ticks
    order = moments.argsort(kind="stable")
    per_note = (listeners << TICK_BITS).repeat(np.diff(performance.notes.part_starts))
    return Setting(moments[order], values[order], per_note)


def find_senders(parts: Sequence[Part], events: Rows) -> Longs:
    """For each event, which of these pitched parts has its track and channel, or NONE."""
    keys = np.array([part.track * _CHANNEL_COUNT + channel_of(part) for part in parts], np.int64)
    asked = events["track"].astype(np.int64) * _CHANNEL_COUNT + events["channel"]
    places = np.minimum(keys.searchsorted(asked), len(keys) - 1)
    return np.where(keys[places] == asked, places, NONE)

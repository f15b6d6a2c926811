"""Compare a MIDI file with its decoded form, both read by mido rather than by our reader."""

import io
from collections import defaultdict
from typing import NamedTuple

import mido
import numpy as np

TOLERANCE = 0.13  # quarter notes


class Agreement(NamedTuple):
    source: int
    found: int  # source onsets with a decoded one of their pitch within the tolerance
    invented: int  # decoded onsets with no such source onset
    sequenced: int  # on-grid onsets of sequenced channels
    in_place: int  # those among them that are decoded at exactly their time


def open_midi(source: bytes) -> mido.MidiFile | None:
    """None if mido refuses it, or does not lay its tracks side by side in quarter notes."""
    try:
        file = mido.MidiFile(file=io.BytesIO(source))
    except OSError, EOFError, ValueError, IndexError, KeyError, mido.KeySignatureError:
        return None
    return file if file.type != 2 and file.ticks_per_beat > 0 else None


def compare(source: bytes, decoded: bytes) -> Agreement | None:
    """None if mido cannot read the source."""
    file = open_midi(source)
    if file is None or not (channels := _channels(file)):
        return None
    before = np.concatenate(channels)
    after = np.concatenate(_channels(mido.MidiFile(file=io.BytesIO(decoded))))
    steady = [
        onsets[on_grid] for onsets in channels if (on_grid := _on_grid(onsets)).mean() >= 0.95
    ]
    sequenced = np.concatenate([before[:0], *steady])
    return Agreement(
        source=len(before),
        found=_count_near(before, after, TOLERANCE),
        invented=len(after) - _count_near(after, before, TOLERANCE),
        sequenced=len(sequenced),
        in_place=_count_near(sequenced, after, 1e-6),
    )


def _channels(file: mido.MidiFile) -> list[np.ndarray]:
    """Rows of time in quarter notes and pitch, for each track's channels and for the drums."""
    channels = defaultdict(list)
    for number, track in enumerate(file.tracks):
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                channel = "drums" if message.channel == 9 else (number, message.channel)
                channels[channel].append((tick / file.ticks_per_beat, message.note))
    return [np.array(onsets) for onsets in channels.values()]


def _on_grid(onsets: np.ndarray) -> np.ndarray:
    units = onsets[:, :1] * [8, 6]
    return (np.abs(units - np.rint(units)) < 1e-6).any(axis=1)


def _count_near(onsets: np.ndarray, others: np.ndarray, tolerance: float) -> int:
    line = [1, 2**22]  # one number for a time and a pitch
    wanted, present = onsets @ line, np.sort(others @ line)
    stops = present.searchsorted(wanted + tolerance, "right")
    return int((stops > present.searchsorted(wanted - tolerance)).sum())

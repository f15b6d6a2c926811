"""Parts to voices: the channels of the score, before they are put in order."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import stable_order
from corpus.midi.model import Notes
from corpus.score.instruments import IS_DRUM


class Voices(NamedTuple):
    """A performance's parts, with all drums merged into the first drum part."""

    first_parts: Ints
    instruments: Ints
    notes: Notes
    kit: int  # the voice of the drums, or -1
    part_voices: Ints
    rows: Ints  # per note: its place in the performance


@allocating
def merge_drums(notes: Notes, instruments: Ints) -> Voices:
    """`instruments` has a row for each part."""
    part_count, count, kit = len(instruments), 0, -1
    part_voices, first_parts = np.empty(part_count, np.int32), np.empty(part_count, np.int32)
    kept = np.empty(instruments.shape, np.int32)
    for part in range(part_count):
        if instruments[part, IS_DRUM] and kit >= 0:
            part_voices[part] = kit
            continue
        kit = count if instruments[part, IS_DRUM] else kit
        part_voices[part], first_parts[count] = count, part
        for column in range(instruments.shape[1]):
            kept[count, column] = instruments[part, column]
        count += 1
    rows = np.empty(len(notes.ticks), np.int32)
    for row in range(len(rows)):
        rows[row] = row
    if count < part_count:
        notes = _regroup(notes, part_voices, count, kit, rows)
    return Voices(first_parts[:count], kept[:count], notes, kit, part_voices, rows)


@allocating
def _regroup(notes: Notes, part_voices: Ints, voice_count: int, kit: int, origins: Ints) -> Notes:
    size, starts = len(notes.ticks), np.empty(voice_count + 1, np.int32)
    rows, ticks = np.empty(size, np.int32), np.empty(size, np.int64)
    _list_by_voice(notes.part_starts, notes.ticks, part_voices, starts, rows, ticks)
    first, stop = starts[kit], starts[kit + 1]
    order = stable_order(ticks[first:stop])
    pitches, velocities = np.empty(size, np.int32), np.empty(size, np.int32)
    durations = np.empty(size, np.int64)
    for place in range(size):
        row = origins[place] = rows[
            first + order[place - first] if first <= place < stop else place
        ]
        ticks[place], durations[place] = notes.ticks[row], notes.duration_ticks[row]
        pitches[place], velocities[place] = notes.pitches[row], notes.velocities[row]
    return Notes(starts, ticks, pitches, velocities, durations)


@subkernel
def _list_by_voice(
    part_starts: Ints, part_ticks: Longs, part_voices: Ints, starts: Ints, rows: Ints, ticks: Longs
) -> None:
    starts[0] = count = 0
    for voice in range(len(starts) - 1):
        for part in range(len(part_voices)):
            if part_voices[part] == voice:
                for row in range(part_starts[part], part_starts[part + 1]):
                    rows[count], ticks[count] = row, part_ticks[row]
                    count += 1
        starts[voice + 1] = count

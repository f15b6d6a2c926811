"""The velocity and length that a note has unless a word says otherwise.

The encoder and the decoder both go by these rules. Notes are numbered as the score's onsets, except
that a drum cell lists its notes lane by lane.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill, zeros
from corpus.kernel.hash_table import find_slot, new_table
from corpus.score.model import DRUMS, PITCH_COUNT, Score
from corpus.tokenizer.hashing import SEED, mix
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.pitch import collect_bag

# A source is the number of cells back from which a channel inherits, or one of these.
LAST_HEARD, NOTHING = ABSENT, 0


class Lineage(NamedTuple):
    onsets: Ints  # per note: its number in the score
    previous: Ints  # the note before it in its channel or lane, or ABSENT
    last_heard: Ints  # the same note where its cell's or lane's rhythm was last heard, or ABSENT
    rhythms: Longs  # per cell: a hash, or 0 if it is silent
    last_alike: Ints  # per cell: the channel's last one with that rhythm, or ABSENT


class _Memory(NamedTuple):
    keys: Longs  # a hash table
    places: Ints
    last_notes: Ints  # per drum, and then per channel
    drums: Ints
    scratch: Ints


@allocating
def trace_lineage(score: Score) -> Lineage:
    count, cell_count = len(score.steps), len(score.cell_starts) - 1
    notes, alike = np.empty((3, count), np.int32), np.empty(cell_count, np.int32)
    lineage = Lineage(notes[0], notes[1], notes[2], zeros(cell_count, np.int64), alike)
    keys, room = new_table(count + min(count, cell_count)), np.empty((2, PITCH_COUNT), np.int32)
    last_notes = np.empty(PITCH_COUNT + len(score.roles), np.int32)
    fill(last_notes, ABSENT)
    _trace(
        score, lineage, _Memory(keys, np.empty(len(keys), np.int32), last_notes, room[0], room[1])
    )
    return lineage


@subkernel
def _trace(score: Score, lineage: Lineage, memory: _Memory) -> None:
    for cell in range(len(lineage.rhythms)):
        start, stop = int(score.cell_starts[cell]), int(score.cell_starts[cell + 1])
        if start == stop:
            continue
        channel, note, rhythm = cell % len(score.roles), start, SEED
        is_kit, lane_count = score.roles[channel] == DRUMS, 1
        if is_kit:
            lane_count = collect_bag(score.pitches, start, stop, memory.drums, memory.scratch)
        for lane in range(lane_count):
            drum = memory.drums[lane] if is_kit else PITCH_COUNT
            voice, first, key = drum if is_kit else PITCH_COUNT + channel, note, mix(SEED, drum)
            for onset in range(start, stop):
                if not is_kit or score.pitches[onset] == drum:
                    lineage.onsets[note], lineage.previous[note] = onset, memory.last_notes[voice]
                    memory.last_notes[voice], key = note, mix(key, score.steps[onset])
                    note += 1
            heard = _swap(memory, mix(key, voice), first)
            for place in range(note - first):
                lineage.last_heard[first + place] = ABSENT if heard == ABSENT else heard + place
            rhythm = mix(rhythm, key)
        lineage.rhythms[cell] = rhythm
        lineage.last_alike[cell] = _swap(memory, mix(rhythm, channel), cell)


@subkernel
def _swap(memory: _Memory, key: int, place: int) -> int:
    """Note where a rhythm is heard now. Returns where it was last heard, or ABSENT."""
    slot = find_slot(memory.keys, key)
    last = memory.places[slot] if memory.keys[slot] else ABSENT
    memory.keys[slot], memory.places[slot] = key, place
    return int(last)


@subkernel
def notes_back(cell_starts: Ints, lineage: Lineage, cell: int, source: int) -> int:
    """A source as a number of notes. One with another rhythm gives way to LAST_HEARD."""
    if source == NOTHING:
        return NOTHING
    if source == LAST_HEARD or lineage.rhythms[cell - source] != lineage.rhythms[cell]:
        return LAST_HEARD
    return int(cell_starts[cell] - cell_starts[cell - source])


@subkernel
def giver(lineage: Lineage, values: Ints, note: int, cell_start: int, back: int) -> int:
    """The note from which this one takes its value, or ABSENT.

    That is its counterpart in the source. Without one, it is the note before. So it is too where
    the source does not change, which lets one word move a whole run of equal values.
    """
    before = int(lineage.previous[note])
    if back == NOTHING:
        return before
    counterpart = int(lineage.last_heard[note]) if back == LAST_HEARD else note - back
    if counterpart == ABSENT:
        return before
    is_in_run = before >= cell_start and values[counterpart] == values[counterpart - 1]
    return before if is_in_run else counterpart

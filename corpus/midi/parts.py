"""Sorting a file's notes into parts."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import stable_order, zeros
from corpus.limits import MAX_CHANNELS
from corpus.midi.model import Notes
from corpus.midi.records import FOREVER, NONE, PART, RECENT, Row, Rows

UNENDED_NOTE_QUARTERS = 4
_PROGRAM_COUNT = 128


@allocating
def split_into_parts(
    notes: Rows, sounds: Rows, sound_order: Longs, channel_count: int, ticks_per_quarter: int
) -> tuple[Rows, Longs, Notes, Ints]:
    """The parts, their order, their notes and each note's program.

    With too many channels there are no parts.
    """
    count = len(notes)
    parts = np.empty(count, PART)
    part_count = _assign_parts(notes, sounds, sound_order, np.empty(channel_count, RECENT), parts)
    ranks = np.empty(part_count, np.int64)
    for part in range(part_count):
        ranks[part] = parts[part].rank
    order = stable_order(ranks)
    count *= part_count > 0
    starts = np.empty(part_count + 1, np.int32)
    ticks, durations = np.empty(count, np.int64), np.empty(count, np.int64)
    pitches, velocities = np.empty(count, np.int32), np.empty(count, np.int32)
    programs = np.empty(count, np.int32)
    longest = UNENDED_NOTE_QUARTERS * ticks_per_quarter
    _gather(
        notes[:count],
        parts,
        order,
        longest,
        starts,
        ticks,
        pitches,
        velocities,
        durations,
        programs,
    )
    _choose_programs(parts, order, starts, programs, zeros(_PROGRAM_COUNT, np.int32))
    return parts[:part_count], order, Notes(starts, ticks, pitches, velocities, durations), programs


@subkernel
def _assign_parts(notes: Rows, sounds: Rows, order: Longs, recents: Rows, parts: Rows) -> int:
    """Give each note its part and program. Return the number of parts, or 0 for too many."""
    part_count = pitched_count = kit_count = 0
    for number in range(len(recents)):
        recents[number].track = NONE
    for row in range(len(notes)):
        note = notes[row]
        recent = recents[note.channel]
        if recent.track != note.track:
            recent.track = note.track
            recent.until = recent.pitched_part = recent.drum_part = NONE
        if note.tick >= recent.until:
            is_drum = _look_up_sound(note, sounds, order, recent)
            if (recent.drum_part if is_drum else recent.pitched_part) == NONE:
                _open_part(parts[part_count], note, recent.program, is_drum)
                if is_drum:
                    recent.drum_part, kit_count = part_count, 1
                else:
                    recent.pitched_part = part_count
                    pitched_count += 1
                part_count += 1
                if pitched_count + kit_count > MAX_CHANNELS:
                    return 0
            recent.part = recent.drum_part if is_drum else recent.pitched_part
            if recent.program != parts[recent.part].program:
                parts[recent.part].changes_program = True
        note.part = recent.part
        note.program = recent.program
        parts[note.part].note_count += 1
    return part_count


@subkernel
def _look_up_sound(note: Row, sounds: Rows, order: Longs, recent: Row) -> bool:
    """Remember a note's program and how long that holds. Tell whether the note is a drum."""
    low, high = 0, len(order)
    while high - low > 1:
        middle = (low + high) >> 1
        sound = sounds[order[middle]]
        if sound.channel < note.channel or (
            sound.channel == note.channel and sound.tick <= note.tick
        ):
            low = middle
        else:
            high = middle
    changes_again = high < len(order) and sounds[order[high]].channel == note.channel
    recent.until = sounds[order[high]].tick if changes_again else FOREVER
    recent.program = sounds[order[low]].program
    return bool(sounds[order[low]].is_drum)


@subkernel
def _open_part(part: Row, note: Row, program: int, is_drum: bool) -> None:
    part.rank = note.track << 16 | note.channel << 1 | is_drum
    part.track = note.track
    part.channel = note.channel
    part.is_drum = is_drum
    part.program = program
    part.changes_program = False
    part.note_count = 0


@subkernel
def _gather(
    notes: Rows,
    parts: Rows,
    order: Longs,
    longest_unended: int,
    starts: Ints,
    ticks: Longs,
    pitches: Ints,
    velocities: Ints,
    durations: Longs,
    programs: Ints,
) -> None:
    starts[0] = 0
    for place in range(len(order)):
        part = parts[order[place]]
        part.next_row = starts[place]
        starts[place + 1] = starts[place] + part.note_count
    for source in range(len(notes)):
        note = notes[source]
        row = parts[note.part].next_row
        parts[note.part].next_row += 1
        ticks[row] = note.tick
        pitches[row] = note.pitch
        velocities[row] = note.velocity
        programs[row] = note.program
        durations[row] = note.duration
        if note.duration == NONE:
            gap = FOREVER if note.next_strike == NONE else notes[note.next_strike].tick - note.tick
            durations[row] = gap if gap < longest_unended else longest_unended


@subkernel
def _choose_programs(parts: Rows, order: Longs, starts: Ints, programs: Ints, votes: Ints) -> None:
    """The program of most of each part's notes. In a tie, the first to reach that count."""
    for place in range(len(order)):
        if not parts[order[place]].changes_program:
            continue
        most = 0
        for row in range(starts[place], starts[place + 1]):
            program = programs[row]
            votes[program] += 1
            if votes[program] > most:
                most = votes[program]
                parts[order[place]].program = program
        for row in range(starts[place], starts[place + 1]):
            votes[programs[row]] = 0

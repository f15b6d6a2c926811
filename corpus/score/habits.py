"""What each voice does, counted in one pass over its notes."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill, zeros
from corpus.midi.model import Notes
from corpus.score.model import PITCH_COUNT, STEPS_PER_QUARTER, STEPS_PER_WHOLE

# The columns of a voice's habits. Times are in steps, and a bar is taken to be four quarters.
(
    NOTES,
    CHORD_COUNT,  # distinct times
    PITCH_SUM,
    PITCH_SQUARES,
    VELOCITY_SUM,
    SOUNDING,  # the sum of its notes' lengths
    BUSY,  # time in which any note sounds
    FIRST_TIME,
    LAST_TIME,
    BARS,  # with an onset
    # The rest of the single counts are shares of CHORD_COUNT.
    OVERLAPS,
    RESTS,
    BREATHS,
    ON_BEAT,
    OFF_EIGHTH,
    SAME_GAP,
    RETURNS,  # to the pitch before last
    RHYTHM_REPEATS,  # onsets in bars with the rhythm of one of the two bars before
    RHYTHMS,  # roughly how many distinct ones its bars have
    LEAPS,
) = range(20)
_LEAP_KINDS = np.array([0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 6])
GAPS = LEAPS + 7
_GAP_KINDS = np.searchsorted([4, 9, 18, 30, 60, 108], np.arange(110))
PITCH_STEPS = GAPS + 7  # how long each pitch sounds
_COLUMNS = PITCH_STEPS + PITCH_COUNT
_LOWEST_PIANO_KEY, _HIGHEST_KEYSWITCH = 21, 35

# The columns of a chord: its time, its top note, and when the voice falls silent after it.
_TIME, _TOP, _END, _CHORD_COLUMNS = range(4)


@allocating
def count_habits(notes: Notes, kit: int, times: Ints, ticks_per_quarter: int) -> Longs:
    """A row per voice. That of the drums holds only NOTES, FIRST_TIME and LAST_TIME."""
    habits = zeros((len(notes.part_starts) - 1, _COLUMNS), np.int64)
    columns = times, notes.pitches, notes.velocities, notes.duration_ticks
    chords = np.empty((len(times) + 1, _CHORD_COLUMNS), np.int32)
    _count(notes.part_starts, *columns, kit, STEPS_PER_QUARTER / ticks_per_quarter, chords, habits)
    return habits


@subkernel
def _count(
    starts: Ints,
    times: Ints,
    pitches: Ints,
    velocities: Ints,
    durations: Longs,
    kit: int,
    steps_per_tick: float,
    chords: Ints,
    habits: Longs,
) -> None:
    for voice in range(len(habits)):
        first, stop, row = starts[voice], starts[voice + 1], habits[voice]
        row[NOTES] = stop - first
        if voice != kit:
            notes = slice(first, stop)
            columns = times[notes], pitches[notes], velocities[notes], durations[notes]
            lowest = 0
            for _ in range(2):
                fill(row, 0)
                _count_notes(*columns, lowest, steps_per_tick, chords, row)
                lowest = _above_keyswitches(row)
                if not lowest:
                    break
            _count_chords(chords, row)
        row[FIRST_TIME], row[LAST_TIME] = times[first], times[stop - 1]


@subkernel
def _above_keyswitches(row: Longs) -> int:
    """The lowest pitch of the music, if keys far below it only choose how a sampler plays, or 0.

    Below a piano's range an octave's gap shows that. In its bass it takes two, and brief notes.
    """
    lowest, below, sounding = 0, -1, 0
    for pitch in range(PITCH_COUNT):
        if row[PITCH_STEPS + pitch]:
            is_brief = 10 * sounding < row[SOUNDING]
            if (0 <= below < _LOWEST_PIANO_KEY and pitch > below + 12) or (
                0 <= below <= _HIGHEST_KEYSWITCH and pitch > below + 24 and is_brief
            ):
                lowest = pitch
            if pitch > _HIGHEST_KEYSWITCH:
                break
            below, sounding = pitch, sounding + row[PITCH_STEPS + pitch]
    return lowest


@subkernel
def _count_notes(
    times: Ints,
    pitches: Ints,
    velocities: Ints,
    durations: Longs,
    lowest: int,
    steps_per_tick: float,
    chords: Ints,
    row: Longs,
) -> None:
    """Those from the pitch `lowest` up. Also list the chords."""
    count = total = squares = loudness = sounding = top = end = 0
    chord = last_time = -1
    for note in range(len(times)):
        time, pitch = times[note], pitches[note]
        if pitch < lowest:
            continue
        count += 1
        length = min(int(durations[note] * steps_per_tick), STEPS_PER_WHOLE) + 1
        total, squares = total + pitch, squares + pitch * pitch
        loudness, sounding = loudness + velocities[note], sounding + length
        row[PITCH_STEPS + pitch] += length
        chord += time != last_time
        top, end, last_time = max(top * (time == last_time), pitch), max(end, time + length), time
        chords[chord, _TIME], chords[chord, _TOP], chords[chord, _END] = time, top, end
    chords[chord + 1, _TIME] = last_time + STEPS_PER_WHOLE
    row[CHORD_COUNT], row[VELOCITY_SUM], row[SOUNDING] = chord + 1, loudness, sounding
    row[NOTES], row[PITCH_SUM], row[PITCH_SQUARES] = count, total, squares


@subkernel
def _count_chords(chords: Ints, row: Longs) -> None:
    """Follow the voice's rhythm and its top line."""
    last_end = last_gap = rhythm = last_rhythm = older_rhythm = rhythms_seen = bar_chords = 0
    last_top = older_top = chords[0, _TOP]
    for chord in range(row[CHORD_COUNT]):
        time, top, end = chords[chord, _TIME], chords[chord, _TOP], chords[chord, _END]
        following = chords[chord + 1, _TIME]
        gap, step = following - time, max(time, 0) % STEPS_PER_WHOLE
        row[BUSY] += end - max(time, last_end)
        row[OVERLAPS] += end > following + 6
        row[RESTS] += following > end + 4
        row[BREATHS] += following > end + 20
        row[ON_BEAT] += step % STEPS_PER_QUARTER == 0
        row[OFF_EIGHTH] += step % 12 != 0
        row[SAME_GAP] += gap == last_gap
        row[RETURNS] += (top == older_top) & (top != last_top)
        row[LEAPS + _LEAP_KINDS[min(abs(top - last_top), len(_LEAP_KINDS) - 1)]] += 1
        row[GAPS + _GAP_KINDS[min(gap, len(_GAP_KINDS) - 1)]] += 1
        rhythm |= 1 << step // 6
        bar_chords += 1
        if step + gap >= STEPS_PER_WHOLE:
            mark = 1 << rhythm % 61
            row[BARS] += 1
            row[RHYTHM_REPEATS] += bar_chords * ((rhythm == last_rhythm) | (rhythm == older_rhythm))
            row[RHYTHMS] += rhythms_seen & mark == 0
            rhythms_seen |= mark
            older_rhythm, last_rhythm, rhythm, bar_chords = last_rhythm, rhythm, 0, 0
        older_top, last_top, last_gap, last_end = last_top, top, gap, end

"""What each voice does, counted in one pass over its notes."""

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import lean_kernel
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


def count_habits(notes: Notes, times: Ints, ticks_per_quarter: int) -> Longs:
    """A row per voice."""
    habits = np.zeros((len(notes.part_starts) - 1, _COLUMNS), np.int64)
    columns = times, notes.pitches, notes.velocities, notes.duration_ticks
    _count(notes.part_starts, *columns, STEPS_PER_QUARTER / ticks_per_quarter, habits)
    return habits


@lean_kernel
def _count(
    starts: Ints,
    times: Ints,
    pitches: Ints,
    velocities: Ints,
    durations: Longs,
    steps_per_tick: float,
    habits: Longs,
) -> None:
    for voice in range(len(habits)):
        notes = slice(starts[voice], starts[voice + 1])
        row = habits[voice]
        _count_sound(pitches[notes], velocities[notes], row)
        _count_motion(times[notes], pitches[notes], durations[notes], steps_per_tick, row)


@lean_kernel
def _count_sound(pitches: Ints, velocities: Ints, row: Longs) -> None:
    total = squares = loudness = 0
    for note in range(len(pitches)):
        total += pitches[note]
        squares += pitches[note] * pitches[note]
        loudness += velocities[note]
    row[NOTES], row[VELOCITY_SUM] = len(pitches), loudness
    row[PITCH_SUM], row[PITCH_SQUARES] = total, squares


@lean_kernel
def _count_motion(
    times: Ints, pitches: Ints, durations: Longs, steps_per_tick: float, row: Longs
) -> None:
    """Follow the voice's top line from chord to chord."""
    note = last_gap = rhythm = last_rhythm = older_rhythm = rhythms_seen = bar_chords = 0
    last_top = older_top = pitches[0]
    silent_from = row[FIRST_TIME] = times[0]
    while note < len(times):
        time, top, end = times[note], 0, silent_from
        while note < len(times) and times[note] <= time:
            length = min(int(durations[note] * steps_per_tick), STEPS_PER_WHOLE) + 1
            row[PITCH_STEPS + pitches[note]] += length
            row[SOUNDING] += length
            top, end = max(top, pitches[note]), max(end, time + length)
            note += 1
        following = times[note] if note < len(times) else time + STEPS_PER_WHOLE
        gap = following - time
        row[CHORD_COUNT] += 1
        row[BUSY] += end - max(time, silent_from)
        row[OVERLAPS] += end > following + 6
        row[RESTS] += following > end + 4
        row[BREATHS] += following > end + 20
        row[ON_BEAT] += time % STEPS_PER_QUARTER == 0
        row[OFF_EIGHTH] += time % 12 != 0
        row[SAME_GAP] += gap == last_gap
        row[RETURNS] += (top == older_top) & (top != last_top)
        row[LEAPS + _LEAP_KINDS[min(abs(top - last_top), len(_LEAP_KINDS) - 1)]] += 1
        row[GAPS + _GAP_KINDS[min(gap, len(_GAP_KINDS) - 1)]] += 1
        rhythm |= 1 << time % STEPS_PER_WHOLE // 6
        bar_chords += 1
        if following // STEPS_PER_WHOLE != time // STEPS_PER_WHOLE:
            mark = 1 << rhythm % 61
            row[BARS] += 1
            row[RHYTHM_REPEATS] += bar_chords * ((rhythm == last_rhythm) | (rhythm == older_rhythm))
            row[RHYTHMS] += rhythms_seen & mark == 0
            rhythms_seen |= mark
            older_rhythm, last_rhythm, rhythm, bar_chords = last_rhythm, rhythm, 0, 0
        older_top, last_top, last_gap, silent_from = last_top, top, gap, end
        row[LAST_TIME] = time

"""How a score was played: what its onsets leave out of the performance."""

import numpy as np

from corpus.arrays import Ints
from corpus.kernel import allocating, kernel, lean_kernel, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.model import Notes, Performance, Voicing
from corpus.score.model import (
    DRUMS,
    LONGEST_NOTE_STEPS,
    PITCH_COUNT,
    STEPS_PER_QUARTER,
    Expression,
    Score,
    Transcription,
)
from corpus.score.tempos import follow_tempos

_LEVEL_COUNT = 128


def express(performance: Performance, written: Transcription) -> Expression:
    """The performance must have been read with its voicing."""
    assert performance.voicing is not None
    score, resolution = written.score, performance.ticks_per_quarter
    velocities, lengths, programs, levels = _gather(
        score,
        performance.notes,
        performance.voicing,
        written.part_channels,
        written.note_times,
        resolution,
    )
    cut_at_restrikes(score, lengths)
    changes = follow_tempos(performance.tempos, resolution, score)
    return Expression(velocities, lengths, programs, *levels, *changes)


@kernel
def _gather(
    score: Score,
    notes: Notes,
    voicing: Voicing,
    part_channels: Ints,
    times: Ints,
    ticks_per_quarter: int,
) -> tuple[Ints, np.ndarray, Ints, tuple[Ints, Ints]]:
    """Of notes that became one onset, it takes the loudest velocity and the longest length."""
    count, width = len(score.steps), len(score.roles)
    velocities, lengths = zeros(count, np.int32), zeros(count, np.float64)
    programs = np.empty(count, np.int32)
    volumes, pans = zeros((width, _LEVEL_COUNT), np.int32), zeros((width, _LEVEL_COUNT), np.int32)
    barlines = zeros(len(score.measure_steps) + 1, np.int32)
    for measure, steps in enumerate(score.measure_steps):
        barlines[measure + 1] = barlines[measure] + steps
    for part, channel in enumerate(part_channels):
        measure = 0
        for note in range(notes.part_starts[part], notes.part_starts[part + 1]):
            while times[note] >= barlines[measure + 1]:
                measure += 1
            step = times[note] - barlines[measure]
            onset = _find_onset(score, measure * width + channel, step, notes.pitches[note])
            length = voicing.held_ticks[note] * STEPS_PER_QUARTER / ticks_per_quarter
            lengths[onset] = max(lengths[onset], min(length, LONGEST_NOTE_STEPS))
            if notes.velocities[note] > velocities[onset]:
                velocities[onset], programs[onset] = notes.velocities[note], voicing.programs[note]
            volumes[channel, voicing.volumes[note]] += 1
            pans[channel, voicing.pans[note]] += 1
    _share_programs(score, programs)
    return velocities, lengths, programs, (_medians(volumes), _medians(pans))


@subkernel
def _share_programs(score: Score, programs: Ints) -> None:
    """A chord takes the program of its lowest note, and a kit keeps the prevailing one."""
    for cell in range(len(score.cell_starts) - 1):
        channel, start = cell % len(score.roles), score.cell_starts[cell]
        for onset in range(start, score.cell_starts[cell + 1]):
            if score.roles[channel] == DRUMS:
                programs[onset] = score.programs[channel]
            elif onset > start and score.steps[onset] == score.steps[onset - 1]:
                programs[onset] = programs[onset - 1]


@subkernel
def _find_onset(score: Score, cell: int, step: int, pitch: int) -> int:
    low, high = int(score.cell_starts[cell]), score.cell_starts[cell + 1] - 1
    while low < high:
        middle = (low + high) >> 1
        if score.steps[middle] * PITCH_COUNT + score.pitches[middle] < step * PITCH_COUNT + pitch:
            low = middle + 1
        else:
            high = middle
    return low


@allocating
def _medians(counts: Ints) -> Ints:
    """Of each row of counts by value. A fade does not move a median as it would a mean."""
    medians = zeros(len(counts), np.int32)
    for row in range(len(counts)):
        above = 0
        for count in counts[row]:
            above += count
        below = counts[row, 0]
        while 2 * below < above:
            medians[row] += 1
            below += counts[row, medians[row]]
    return medians


def cut_at_restrikes(score: Score, lengths: np.ndarray) -> None:
    """End each note, in place, where its channel strikes its pitch again.

    A synthesizer would let the first note's end silence the second.
    """
    _cut(score, lengths, np.full((score.channel_count, PITCH_COUNT), np.inf))


@lean_kernel
def _cut(score: Score, lengths: np.ndarray, next_strikes: np.ndarray) -> None:
    width, barline = len(score.roles), 0  # counted back from the end
    for measure in range(len(score.measure_steps) - 1, -1, -1):
        barline -= score.measure_steps[measure]
        for channel in range(width):
            cell = measure * width + channel
            for onset in range(score.cell_starts[cell + 1] - 1, score.cell_starts[cell] - 1, -1):
                time, pitch = barline + score.steps[onset], score.pitches[onset]
                lengths[onset] = min(lengths[onset], next_strikes[channel, pitch] - time)
                next_strikes[channel, pitch] = time

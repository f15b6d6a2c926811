"""Top lines: the highest note of each chord, channel by channel. Families and search read these."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints
from corpus.index.model import EncodedSong
from corpus.kernel import kernel
from corpus.score.model import DRUMS, STEPS_PER_QUARTER, Score

OCTAVE = 12
_GRACE = STEPS_PER_QUARTER // 8


class TopLines(NamedTuple):
    """A row for each note, by channel and then by time. Drums have no line."""

    channels: Ints
    times: Ints  # steps from the start of the song
    pitches: Ints


def song_lines(song: EncodedSong) -> TopLines:
    return top_lines(song.score)


def top_lines(score: Score) -> TopLines:
    return TopLines(
        *_top_notes(score.roles, score.measure_steps, score.cell_starts, score.steps, score.pitches)
    )


def plain_rows(lines: TopLines) -> Ints:
    """The notes that versions tend to agree on: no grace notes, and none that is struck again."""
    return _plain_rows(*lines)


@kernel
def _plain_rows(channels: Ints, times: Ints, pitches: Ints) -> Ints:
    rows, count, kept = np.empty(len(times) + 1, np.int32), 0, -1
    for row in range(len(times)):
        after = min(row + 2, len(times) - 1)
        is_grace = (
            after == row + 2
            and times[row + 1] - times[row] <= _GRACE
            and times[after] - times[row + 1] > 2 * _GRACE
            and channels[after] == channels[row]
        )
        note = channels[row] * OCTAVE + pitches[row] % OCTAVE
        rows[count] = row
        count += not is_grace and note != kept
        kept = kept if is_grace else note
    return rows[:count]


@kernel
def _top_notes(
    roles: Ints, measure_steps: Ints, cell_starts: Ints, steps: Ints, pitches: Ints
) -> tuple[Ints, Ints, Ints]:
    channels = np.empty(len(steps), np.int32)
    times, tops = np.empty(len(steps), np.int32), np.empty(len(steps), np.int32)
    count = 0
    for channel in range(len(roles)):
        if roles[channel] == DRUMS:
            continue
        start = 0
        for measure in range(len(measure_steps)):
            cell = measure * len(roles) + channel
            end = cell_starts[cell + 1]
            for onset in range(cell_starts[cell], end):
                channels[count], times[count] = channel, start + steps[onset]
                tops[count] = pitches[onset]
                count += onset + 1 == end or steps[onset + 1] != steps[onset]
            start += measure_steps[measure]
    return channels[:count], times[:count], tops[:count]

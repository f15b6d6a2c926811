"""Top lines: the highest note of each chord, channel by channel. Families and search read these."""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Bytes, Ints
from corpus.kernel import kernel
from corpus.score.model import DRUMS, Score

OCTAVE = 12
# A contour has a byte for each note: the interval to it, within an octave, and the time to it.
INTERVAL_BITS = 0x0F
GAP_BITS = 0xF0
LINE_START = 0xFF
# The longest gap of each class, in steps. Borders lie between the common note values.
_GAP_BORDERS = (4, 7, 9, 14, 20, 27, 33, 41, 53, 65, 83, 107, 155, 215)
_GAP_CLASSES = np.searchsorted(_GAP_BORDERS, np.arange(_GAP_BORDERS[-1] + 2)).astype(np.uint8)


class Lines(NamedTuple):
    """A row for each note, by channel and then by time. Drums have no line."""

    channels: Ints
    times: Ints  # steps from the start of the song
    pitches: Ints


def top_lines(score: Score) -> Lines:
    return Lines(
        *_top_notes(score.roles, score.measure_steps, score.cell_starts, score.steps, score.pitches)
    )


def contour(lines: Lines) -> Bytes:
    """The lines in a form that is the same in every key, and quick to scan."""
    return _contour(lines.channels, lines.times, lines.pitches, _GAP_CLASSES)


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


@kernel
def _contour(channels: Ints, times: Ints, pitches: Ints, gap_classes: Bytes) -> Bytes:
    codes = np.empty(len(times), np.uint8)
    for note in range(len(times)):
        if note == 0 or channels[note] != channels[note - 1]:
            codes[note] = LINE_START
        else:
            gap = gap_classes[min(times[note] - times[note - 1], len(gap_classes) - 1)]
            codes[note] = gap << 4 | (pitches[note] - pitches[note - 1]) % OCTAVE
    return codes

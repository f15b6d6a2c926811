"""The rows in which the second pass looks for repetition.

A line holds one entry per measure. Line 0 is the whole measure, and line 1 + c is channel c.
The rest are leaves, the independent halves or lanes of a channel: a bag line and a pattern line,
or the bass line, or one line per drum.
"""

from typing import NamedTuple

import numpy as np

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import fill, zeros
from corpus.score.model import BASS, DRUMS, PITCH_COUNT, Score
from corpus.tokenizer.model import ABSENT

MEASURE_LINE = 0
FIRST_CHANNEL_LINE = 1


class Lines(NamedTuple):
    leaf_starts: Ints  # channel c owns the lines leaf_starts[c]:leaf_starts[c + 1]
    lane_lines: Ints  # per drum
    lane_drums: Ints  # per line; ABSENT unless it is a lane
    shapes: Longs  # per line and measure: a hash of the content, whatever its key; 0 if silent
    anchors: Ints  # the pitch that fixes a shape's key; ABSENT if it has none
    literal_starts: Ints  # where a leaf's own words are
    literal_sizes: Ints


@allocating
def empty_lines(score: Score) -> Lines:
    leaf_starts = np.empty(len(score.roles) + 1, np.int32)
    lane_lines = np.empty(PITCH_COUNT, np.int32)
    lane_drums = np.empty(1 + 3 * len(score.roles) + PITCH_COUNT, np.int32)
    line_count = _number_leaves(
        score.roles, score.cell_starts, score.pitches, leaf_starts, lane_lines, lane_drums
    )
    shape = (line_count, len(score.measure_steps))
    lines = Lines(
        leaf_starts,
        lane_lines,
        lane_drums,
        shapes=zeros(shape, np.int64),
        anchors=np.empty(shape, np.int32),
        literal_starts=np.empty(shape, np.int32),
        literal_sizes=zeros(shape, np.int32),
    )
    fill(lines.anchors, ABSENT)
    return lines


@subkernel
def _number_leaves(
    roles: Ints,
    cell_starts: Ints,
    pitches: Ints,
    leaf_starts: Ints,
    lane_lines: Ints,
    lane_drums: Ints,
) -> int:
    fill(lane_lines, 0)
    fill(lane_drums, ABSENT)
    line = FIRST_CHANNEL_LINE + len(roles)
    for channel in range(len(roles)):
        leaf_starts[channel] = line
        if roles[channel] != DRUMS:
            line += 1 if roles[channel] == BASS else 2
            continue
        for cell in range(channel, len(cell_starts) - 1, len(roles)):
            for onset in range(cell_starts[cell], cell_starts[cell + 1]):
                lane_lines[pitches[onset]] = 1
        for drum in range(PITCH_COUNT):
            if lane_lines[drum]:
                lane_lines[drum] = line
                lane_drums[line] = drum
                line += 1
    leaf_starts[len(roles)] = line
    return line

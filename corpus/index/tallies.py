"""The layout of `song_tallies`: what is counted in each song, for statistics to add up.

A tally is a small table of counts. Flattened and joined, the tallies are a song's columns.
"""

from math import prod
from typing import NamedTuple

from corpus.score.model import ROLES

# How a cell can relate to earlier music. The first seven are in the order of the reference kinds.
RELATIONS = (
    *("measure", "repeat", "double", "riff", "transpose", "pattern", "harmony"),
    *("any", "all", "diagonal", "partial"),
)
MEASURE, REPEAT, DOUBLE, RIFF, TRANSPOSE, PATTERN, HARMONY, ANY, ALL, DIAGONAL, PARTIAL = range(11)

SPAN_FLOORS = (1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64)  # the bins of distances and lengths
LOWEST_OCTAVE, HIGHEST_OCTAVE = -1, 3  # doublings beyond these count with them
WIDEST_INTERVAL = 13  # stands for any transposition of more than an octave
PHRASE_MEASURES = 4  # the length of a transposed phrase, and of a bass progression
PARTIAL_REACH = 16  # how many measures back a partial repeat's source may be


class Tally(NamedTuple):
    start: int
    shape: tuple[int, ...]

    @property
    def stop(self) -> int:
        return self.start + prod(self.shape)

    def row(self, number: int) -> "Tally":
        return Tally(self.start + number * self.shape[1], self.shape[1:])


ROLE_COUNT = len(ROLES)
OCTAVE_COUNT = HIGHEST_OCTAVE - LOWEST_OCTAVE + 1

CELLS = Tally(0, (len(RELATIONS), ROLE_COUNT))
DISTANCES = Tally(CELLS.stop, (len(SPAN_FLOORS),))
LENGTHS = Tally(DISTANCES.stop, (len(SPAN_FLOORS),))
DOUBLED_OCTAVES = Tally(LENGTHS.stop, (ROLE_COUNT, OCTAVE_COUNT))
DOUBLED_ROLES = Tally(DOUBLED_OCTAVES.stop, (ROLE_COUNT, ROLE_COUNT))
INTERVALS = Tally(DOUBLED_ROLES.stop, (2 * WIDEST_INTERVAL + 1,))
# The rest count the encoder's references.
COVERED_CELLS = Tally(INTERVALS.stop, (ANY + 1, ROLE_COUNT))
REFERENCES = Tally(COVERED_CELLS.stop, (ANY,))
REFERENCE_DISTANCES = Tally(REFERENCES.stop, (len(SPAN_FLOORS),))
REFERENCE_LENGTHS = Tally(REFERENCE_DISTANCES.stop, (len(SPAN_FLOORS),))
WIDTH = REFERENCE_LENGTHS.stop

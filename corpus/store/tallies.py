"""The layout of `song_tallies`: what is counted in each song, for statistics to add up.

A tally is a small table of counts. Each count is a column, named for the tally and for its place
on each axis, such as `cells_repeat_bass`. A kernel fills all of a song's columns as one flat array.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

from corpus.score.model import ROLES
from corpus.tokenizer.model import KINDS

# How a cell can relate to earlier music. It has `any` if it has one of those before that.
RELATIONS = (
    *("measure", "repeat", "double", "riff", "transpose", "pattern", "harmony"),
    *("any", "all", "diagonal", "partial"),
)
MEASURE, REPEAT, DOUBLE, RIFF, TRANSPOSE, PATTERN, HARMONY, ANY, ALL, DIAGONAL, PARTIAL = range(11)
COVERS = (*KINDS, "any")  # how the encoder's references can cover a cell
ANY_COVER = len(KINDS)

SPAN_FLOORS = (1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64)  # the bins of distances and lengths
SPANS = (
    *(str(a) if b == a + 1 else f"{a} to {b - 1}" for a, b in pairwise(SPAN_FLOORS)),
    f"{SPAN_FLOORS[-1]} or more",
)
LOWEST_OCTAVE, HIGHEST_OCTAVE = -1, 3  # doublings beyond these count with them
WIDEST_INTERVAL = 13  # stands for any transposition of more than an octave
PHRASE_MEASURES = 4  # the length of a transposed phrase, and of a bass progression
PARTIAL_REACH = 16  # how many measures back a partial repeat's source may be

ROLE_COUNT = len(ROLES)
OCTAVE_COUNT = HIGHEST_OCTAVE - LOWEST_OCTAVE + 1


class Tally(NamedTuple):
    start: int  # in the flat array
    shape: tuple[int, ...]

    @property
    def columns(self) -> list[str]:
        return COLUMNS[self.start : self.start + prod(self.shape)]

    def row(self, number: int) -> Tally:
        return Tally(self.start + number * self.shape[1], self.shape[1:])


COLUMNS: list[str] = []


def _tally(name: str, *axes: Sequence[str]) -> Tally:
    start = len(COLUMNS)
    COLUMNS.extend("_".join([name, *place]).replace(" ", "_") for place in product(*axes))
    return Tally(start, tuple(map(len, axes)))


def _moves(lowest: int, highest: int) -> list[str]:
    return [f"down {-n}" if n < 0 else f"up {n}" for n in range(lowest, highest + 1)]


CELLS = _tally("cells", RELATIONS, ROLES)
DISTANCES = _tally("distances", SPANS)
LENGTHS = _tally("lengths", SPANS)
DOUBLED_OCTAVES = _tally("doubled_octaves", ROLES, _moves(LOWEST_OCTAVE, HIGHEST_OCTAVE))
DOUBLED_ROLES = _tally("doubled_roles", ROLES, ROLES)
INTERVALS = _tally("intervals", _moves(-WIDEST_INTERVAL, WIDEST_INTERVAL))
# The rest count the encoder's references.
COVERED_CELLS = _tally("covered", COVERS, ROLES)
REFERENCES = _tally("references", KINDS)
REFERENCE_DISTANCES = _tally("reference_distances", SPANS)
REFERENCE_LENGTHS = _tally("reference_lengths", SPANS)
WIDTH = len(COLUMNS)

"""A row of tokens, and its place in its song."""

from typing import NamedTuple

from corpus.arrays import Ids, Ints

# Enough for one note, whatever its tempo and meter.
MIN_CONTEXT, MIN_EXPRESSIVE_CONTEXT = 48, 64


class Window(NamedTuple):
    ids: Ids
    first_measure: int
    measure_count: int
    channels: Ints  # the song's number for each of the header's channels
    first_step: int = 0  # where in its first measure the window begins
    is_piece: bool = False  # of a measure that several windows share

"""A row of tokens, and its place in its song."""

from collections.abc import Callable
from typing import NamedTuple

from corpus.arrays import Ids, Ints
from corpus.tokenizer import vocabulary as v

# Enough for one note, whatever its tempo and meter.
MIN_CONTEXT, MIN_EXPRESSIVE_CONTEXT = 48, 64


class Window(NamedTuple):
    ids: Ids
    first_measure: int
    measure_count: int
    channels: Ints  # the song's number for each of the header's channels
    first_step: int = 0  # where in its first measure the window begins
    is_piece: bool = False  # of a measure that several windows share


def with_ends(ids: Ids, is_first: bool, is_last: bool, id_of: Callable[[int], int] = int) -> Ids:
    """Where a song is cut, `resume` and `pause` take the places of `start` and `end`."""
    marked = ids.copy()
    if not is_first:
        marked[0] = id_of(v.RESUME_ID)
    if not is_last:
        marked[-1] = id_of(v.PAUSE_ID)
    return marked

"""The layout of `song_forms`: counts that statistics add up, and choruses of a blues."""

from struct import Struct
from typing import NamedTuple

from corpus.harmony.model import SECTION_NAMES

NAMES = (*SECTION_NAMES, None)
# `returns` are sections with an earlier one's letter, and `repeats` are cells with earlier notes.
SECTION_FIGURES = ("count", "returns", "measures", "cells", "repeats")
SECTION_COLUMNS = [
    f"{name or 'unnamed'}_{figure}".replace("-", "_")
    for name in NAMES
    for figure in SECTION_FIGURES
]

# How many measures a chord lasts. Every other bin is exactly one of the borders.
LENGTH_BORDERS = (0.5, 1, 2)
LENGTHS = ("under half", "half", "half to 1", "1", "1 to 2", "2", "over 2")
LENGTH_COLUMNS = [
    f"chords_{length}_{place}".replace(" ", "_")
    for length in LENGTHS
    for place in ("on barline", "in measure")
]

COLUMNS = SECTION_COLUMNS + LENGTH_COLUMNS

_CHORUS = Struct("<HHB")


class Chorus(NamedTuple):
    """Twelve bars of a blues."""

    first: int
    last: int
    percent: int  # how well its chords fit


def pack_choruses(choruses: list[Chorus]) -> bytes | None:
    return b"".join(_CHORUS.pack(*each) for each in choruses) or None


def unpack_choruses(blob: bytes) -> list[Chorus]:
    return [*map(Chorus._make, _CHORUS.iter_unpack(blob))]

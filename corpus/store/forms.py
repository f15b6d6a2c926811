"""The counts in `song_forms`, which statistics add up."""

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

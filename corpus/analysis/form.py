"""A song's returns and chords by measure, and how its sections divide it into lines and parts."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from corpus.harmony.model import Analysis, Chord, Key, Section
from corpus.score.model import Score

_PHRASE = 4  # a long section breaks after a multiple of so many measures
_USUAL_LINE = 8
# A part has about this many cells, where so many notes count as one more.
_PART_SIZE, _NOTES_PER_CELL = 5000, 8


class Return(NamedTuple):
    section: Section
    source: Section


def measures_of(stretch: Key | Section) -> range:
    return range(stretch.measure, stretch.measure + stretch.length)


def holding[T: (Key, Section)](stretches: Sequence[T], measure: int) -> T | None:
    return next((each for each in stretches if measure in measures_of(each)), None)


def chords_in(analysis: Analysis, measures: range) -> list[tuple[float, Chord]]:
    """Those that sound there, each with where it begins to, in measures from the song's start."""
    if not analysis.chords:
        return []
    barlines = [*analysis.measure_starts, analysis.chords[-1].start + analysis.chords[-1].length]
    barlines[-1] = max(barlines[-1], barlines[-2] + 1)
    start, stop = barlines[measures.start], barlines[measures.stop]
    chords = [each for each in analysis.chords if start - each.length < each.start < stop]
    places = np.interp([max(each.start, start) for each in chords], barlines, range(len(barlines)))
    return list(zip(places.tolist(), chords, strict=True))


def returns(sections: Sequence[Section]) -> list[Return]:
    """Each section that comes back after other music, with where it last began."""
    found, latest = [], dict[object, Section]()
    for label, (section, *_) in groupby(sections, lambda each: (each.letter, each.name)):
        if label in latest:
            found.append(Return(section, latest[label]))
        latest[label] = section
    return found


def lines(sections: Sequence[Section], measures: range, longest: int) -> list[range]:
    """Each section starts a line, and has one to itself if it fits."""
    starts = [each.measure for each in sections if each.measure in measures[1:]]
    found = []
    for start, stop in pairwise([measures.start, *starts, measures.stop]):
        while stop - start > longest:
            length = _USUAL_LINE if sections else longest
            found.append(range(start, start := start + min(length, longest // _PHRASE * _PHRASE)))
        found.append(range(start, stop))
    return found


def part_around(score: Score, sections: Sequence[Section], measure: int) -> range:
    """As many whole lines as are quick to draw, which for nearly any song is all."""
    notes = np.diff(score.cell_starts).reshape(score.measure_count, score.channel_count)
    sizes = np.count_nonzero(notes, axis=1) + notes.sum(axis=1) // _NOTES_PER_CELL
    numbers = (np.cumsum(sizes) - sizes) // _PART_SIZE
    every_line = lines(sections, range(score.measure_count), _USUAL_LINE)
    starts = [next(part).start for _, part in groupby(every_line, lambda line: numbers[line.start])]
    parts = [range(*ends) for ends in pairwise([*starts, score.measure_count])]
    return next((part for part in parts if measure < part.stop), parts[-1])

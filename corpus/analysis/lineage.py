"""One cell of a song: its IR, where its notes come from, and where they go."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from corpus.analysis.grid import Grid
from corpus.analysis.layout import Place, Reference
from corpus.score.model import Score
from corpus.store.database import Database
from corpus.store.schema import bags, cells, patterns


class CellIr(NamedTuple):
    """The texts of new songs are missing until the index has stored them."""

    pattern_id: int
    pattern: str | None
    bag_id: int
    bag: str | None


class Copies(NamedTuple):
    exact: list[Place]
    moved: list[Place]  # the same but for a transposition
    partial: list[Place]  # with only its pattern, its bag or some of its drums


def cell_ir(database: Database, song_id: int, place: Place) -> CellIr:
    query = select(
        cells.c.pattern_id,
        select(patterns.c.ir).where(patterns.c.id == cells.c.pattern_id).scalar_subquery(),
        cells.c.bag_id,
        select(bags.c.ir).where(bags.c.id == cells.c.bag_id).scalar_subquery(),
    ).where(cells.c.song_id == song_id, cells.c.measure == place[0], cells.c.channel == place[1])
    with database.read() as connection:
        return CellIr(*connection.execute(query).one())


def sources(grid: Grid, place: Place) -> list[tuple[Reference, Place]]:
    """The references that fill a cell, each with the cell that it reads."""
    return [(each, each.source_of(*place)) for each in grid.cells[place].references]


def origin(grid: Grid, place: Place) -> Place | None:
    """Where a chain of whole-cell references starts, unless it leaves the grid's measures."""
    while whole := [source for each, source in sources(grid, place) if each.part is None]:
        place = whole[0]
        if place not in grid.cells:
            return None
    return place


def copies(grid: Grid, original: Place) -> Copies:
    """The cells that references fill from this one, at any remove."""
    parts: dict[Place, set[str | int | None]] = {original: {None}}  # what each has of it
    for place in sorted(place for place in grid.cells if place > original):
        for reference, source in sources(grid, place):
            held = parts.get(source, set())
            if reference.part is not None:
                held = {reference.part} if held & {None, reference.part} else set()
            if held:
                parts.setdefault(place, set()).update(held)
    found = Copies([], [], [])
    for place in list(parts)[1:]:
        semitones = interval(grid.score, original, place)
        (found.partial if semitones is None else found.moved if semitones else found.exact).append(
            place
        )
    return found


def interval(score: Score, first: Place, second: Place) -> int | None:
    """The semitones from one cell's notes up to another's, if they differ in nothing else."""
    one, other = score.cell(*first), score.cell(*second)
    if not np.array_equal(score.steps[one], score.steps[other]):
        return None
    rises = set((score.pitches[other] - score.pitches[one]).tolist())
    return rises.pop() if len(rises) == 1 else None


def share_alike(score: Score, measures: range, earlier: int) -> float:
    """Of a passage's cells, those with the same notes as in the passage from an earlier measure."""
    sounding = [
        (measure, channel)
        for measure in measures
        for channel in range(score.channel_count)
        if len(score.steps[score.cell(measure, channel)])
    ]
    back = measures.start - earlier
    alike = sum(interval(score, (m - back, c), (m, c)) == 0 for m, c in sounding)
    return alike / max(len(sounding), 1)

"""One cell of a song: its IR, where its notes come from, and where they go."""

from typing import NamedTuple

from sqlalchemy import select

from corpus.analysis.grid import Grid
from corpus.analysis.layout import Place, Reference
from corpus.store.database import Database
from corpus.store.schema import bags, cells, patterns


class CellIr(NamedTuple):
    """The texts of new songs are missing until the index has stored them."""

    pattern_id: int
    pattern: str | None
    bag_id: int
    bag: str | None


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


def origin(grid: Grid, place: Place) -> Place:
    """Where a chain of whole-cell references starts."""
    while whole := [source for each, source in sources(grid, place) if each.part is None]:
        place = whole[0]
    return place


def copies(grid: Grid, original: Place) -> list[Place]:
    """The cells that references fill from this one, wholly or in part, at any remove."""
    parts: dict[Place, set[str | int | None]] = {original: {None}}  # what each has of it
    for place in sorted(place for place in grid.cells if place > original):
        for reference, source in sources(grid, place):
            held = parts.get(source, set())
            if reference.part is not None:
                held = {reference.part} if held & {None, reference.part} else set()
            if held:
                parts.setdefault(place, set()).update(held)
    return list(parts)[1:]

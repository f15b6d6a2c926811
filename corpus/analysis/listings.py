"""Songs and files, a page at a time. None of this needs a current index."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, func, or_, select

from corpus.index.families import GROUPING
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.folding import contains
from corpus.store.schema import REJECTED, REPAIRED, files, songs
from corpus.store.songs import list_songs
from corpus.store.text import storable

PAGE_SIZE = 50


class Page(NamedTuple):
    rows: list[Row[*tuple[Any, ...]]]
    total: int


def page_of_songs(
    database: Database, song_filter: SongFilter, search: str, sort: str, offset: int
) -> Page:
    """Each word of `search` must be in the song's artist, title or path."""
    names = songs.c["path", "artist", "title"]
    found = [or_(*(contains(name, word) for name in names)) for word in storable(search).split()]
    # Sorting ids alone is much quicker than sorting whole rows.
    query = list_songs(song_filter, sort, PAGE_SIZE, ["id"]).where(*found).offset(offset)
    count = select(func.count()).where(song_filter.condition(), *found)
    with database.read() as connection:
        ids = connection.scalars(query).all()
        rows = connection.execute(select(songs).where(songs.c.id.in_(ids)))
        is_all = not offset and len(ids) < PAGE_SIZE
        total = len(ids) if is_all else connection.scalar(count) or 0
        return Page(sorted(rows, key=lambda row: ids.index(row.id)), total)


def page_of_files(database: Database, status: str, reason: str, offset: int) -> Page:
    """Rejected and repaired files, or those of one status whose reasons include some text."""
    chosen: list[ColumnElement[bool]] = [
        files.c.status.in_([storable(status)] if status else [REJECTED, REPAIRED])
    ]
    if reason:
        chosen.append(files.c.reason.contains(storable(reason), autoescape=True))
    query = select(files, func.count().over().label("total")).where(*chosen).order_by(files.c.path)
    with database.read() as connection:
        rows = list(connection.execute(query.limit(PAGE_SIZE).offset(offset)))
        count = select(func.count()).select_from(files).where(*chosen)
        return Page(rows, rows[0].total if rows else connection.scalar(count) or 0)


def song_row(database: Database, song_id: int) -> Row[*tuple[Any, ...]] | None:
    with database.read() as connection:
        return connection.execute(select(songs).where(songs.c.id == song_id, songs.c.live)).first()


def has_songs(database: Database) -> bool:
    with database.read() as connection:
        return connection.scalar(select(songs.c.id).where(songs.c.live).limit(1)) is not None


def families_are_current(database: Database) -> bool:
    """Which also goes for the splits. It is much quicker to ask than about the whole index."""
    with database.read() as connection:
        return not GROUPING.units(connection)

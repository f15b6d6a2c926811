"""The stage that makes new and changed products for the songs that are indexed already."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from corpus.index.products import PRODUCTS
from corpus.index.songs import in_units, warm_up, write_rows
from corpus.index.stage import Report, Stage
from corpus.index.versions import hold_versions
from corpus.store.database import Database
from corpus.store.schema import index_backlog
from corpus.store.songs import lock_sources


def _units(connection: Connection) -> list[Sequence[int]]:
    return in_units(connection, select(index_backlog.c.song_id).distinct())


def _rebuild(database: Database, ids: list[int]) -> Report:
    from corpus.index.song_data import load_songs, product_rows

    with database.read() as connection:
        owed = _owed(connection, ids)
        products = [product for product in PRODUCTS if product.name in owed]
        reads_source = any(product.reads_source for product in products)
        batch = load_songs(connection, sorted(set().union(*owed.values())), reads_source)
    made = [product_rows(p, [s for s in batch if s.id in owed[p.name]]) for p in products]
    with database.write() as connection:
        lock_sources(connection, ids)
        if not hold_versions(connection) or _owed(connection, ids) != owed:
            return {}  # what is still owed is listed again
        for tables in made:
            write_rows(connection, tables)
        connection.execute(delete(index_backlog).where(index_backlog.c.song_id.in_(ids)))
    return {f"songs given new {name}": len(song_ids) for name, song_ids in owed.items()}


def _owed(connection: Connection, ids: Sequence[int]) -> dict[str, set[int]]:
    """By product, the songs that lack it."""
    owed = defaultdict(set)
    for row in connection.execute(select(index_backlog).where(index_backlog.c.song_id.in_(ids))):
        owed[row.product].add(row.song_id)
    return dict(owed)


REBUILDING = Stage("Rebuilding", _units, _rebuild, warm_up)

"""What the index makes. docs/architecture.md tells how to add to it.

Raise a product's version whenever the same songs would give it other rows. The next index run then
drops its rows and makes them again, with those of the products made from it, and leaves the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection, Table, delete

from corpus.index.shards import clear_counts
from corpus.store import schema
from corpus.store.songs import request_grouping


class Product(NamedTuple):
    name: str
    version: int
    # Its rows in these have a `song_id`, and go when that song does.
    tables: tuple[Table, ...] = ()
    # "module:function", from a batch of `EncodedSong`s to columns by table. It is named as text
    # because importing it loads Numba. A product that spans songs has a stage of its own instead.
    maker: str | None = None
    reads_source: bool = False  # whether its maker uses `EncodedSong.source`
    made_from: tuple[str, ...] = ()  # earlier products
    reset: Callable[[Connection], None] = lambda _: None  # whatever else makes it start afresh

    def clear(self, connection: Connection) -> None:
        self.reset(connection)
        for table in self.tables:
            connection.execute(delete(table))


PRODUCTS = [
    Product("reuse", 2, maker="corpus.index.uses:rows", reset=clear_counts),
    Product("tallies", 1, (schema.song_tallies,), "corpus.index.repetition:rows"),
    Product("contours", 2, (schema.song_contours,), "corpus.index.contours:rows"),
    Product("shingles", 2, (schema.song_shingles,), "corpus.index.shingles:rows"),
    Product(
        "harmony",
        1,
        (schema.song_chords, schema.keys, schema.sections),
        "corpus.index.harmony:rows",
        reads_source=True,
    ),
    Product(
        "forms",
        1,
        (schema.song_forms,),
        "corpus.index.forms:rows",
        reads_source=True,
        made_from=("harmony",),
    ),
    Product("links", 2, (schema.song_links,), made_from=("shingles",)),
    # Songs keep their families and splits until they are grouped again.
    Product("families", 1, made_from=("links",), reset=request_grouping),
]


def any_reads_source() -> bool:
    return any(product.reads_source for product in PRODUCTS)

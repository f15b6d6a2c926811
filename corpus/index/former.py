"""The stage that keeps former songs comparable: those that left a split, in `former_splits`.

A model may have been trained on them, so they are linked and grouped as if they were still there.
Their shingles and links stand under their negated ids, where a song that returns does not meet
them. Whatever empties `song_shingles` has them made again, by the tokenizer and method of the day.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import exists, select

from corpus.errors import CorpusError
from corpus.index.products import PRODUCTS
from corpus.index.songs import in_units, warm_up
from corpus.index.stage import Stage
from corpus.index.versions import adopt_versions, hold_versions
from corpus.store.blobs import decompress, unpack_ids
from corpus.store.bulk import append, python_rows
from corpus.store.database import Database
from corpus.store.schema import (
    REJECTED,
    former_splits,
    song_shingles,
    source_bytes,
    sources,
)
from corpus.store.settings import tokenizer_settings
from corpus.store.song_rows import Settings, Song
from corpus.store.songs import lock_sources

if TYPE_CHECKING:
    from corpus.score.model import Score

_id = former_splits.c.song_id
_unshingled = select(_id).where(~exists().where(song_shingles.c.song_id == -_id))
_remains = (
    _unshingled.add_columns(former_splits.c.tokens, sources.c.status, source_bytes.c.zstd)
    .outerjoin(sources, sources.c.id == _id)
    .outerjoin(source_bytes, source_bytes.c.source_id == _id)
)


def _remember(database: Database, ids: list[int]) -> None:
    adopt_versions(database)
    with database.read() as connection:
        rows = connection.execute(_remains.where(_id.in_(ids))).all()
        settings = tokenizer_settings(connection)
    blobs = _shingles(rows, settings)
    with database.write() as connection:
        lock_sources(connection, ids)
        if hold_versions(connection):
            wanted = connection.scalars(_unshingled.where(_id.in_(blobs))).all()
            columns = {"song_id": [-i for i in wanted], "shingles": [blobs[i] for i in wanted]}
            append(connection, song_shingles, columns)


def _shingles(rows: Sequence[Any], settings: Settings) -> dict[int, bytes]:
    """Empty for a song of which nothing can be read. Its names still count."""
    from corpus.index.model import EncodedSong
    from corpus.index.song_data import product_rows
    from corpus.tokenizer.encoder import encode

    scores = _scores(rows, settings)
    batch = [EncodedSong(id_, score, encode(score)) for id_, score in scores.items()]
    product = next(product for product in PRODUCTS if song_shingles in product.tables)
    made = product_rows(product, batch).get(song_shingles, {})
    return {row.song_id: b"" for row in rows} | dict(python_rows([*made.values()]))


def _scores(rows: Sequence[Any], settings: Settings) -> dict[int, Score]:
    """From the source, as a copy that arrives today would be read, or else from the last tokens."""
    from corpus.pipeline import tokenize_sources
    from corpus.tokenizer.decoder import decode

    files = {}
    for row in rows:
        if row.status != REJECTED:  # it may have been for crashing its reader
            with suppress(CorpusError):
                files[row.song_id] = decompress(row.zstd)
    songs = tokenize_sources(files.items(), settings)
    scores = {id_: s.transcription.score for id_, s in songs.items() if isinstance(s, Song)}
    for row in rows:
        if row.song_id not in scores:
            with suppress(CorpusError):
                scores[row.song_id] = decode(unpack_ids(row.tokens))
    return scores


REMEMBERING = Stage(
    "Remembering former songs", lambda c: in_units(c, _unshingled), _remember, warm_up
)

"""From songs to the rows of the index's products. Importing this module loads Numba."""

from collections.abc import Sequence
from pkgutil import resolve_name

import numpy as np
from sqlalchemy import Connection, Table, select

from corpus import pipeline
from corpus.errors import CorpusError
from corpus.index.model import EncodedSong, Source
from corpus.index.postings import Uses, join_uses
from corpus.index.products import PRODUCTS, Product, any_reads_source
from corpus.index.uses import song_uses
from corpus.rereading import on_stored_grid
from corpus.score.model import Score
from corpus.store.blobs import decompress, unpack_ids
from corpus.store.bulk import Columns, rows_where_in
from corpus.store.schema import indexed_songs, songs, source_bytes, tokens
from corpus.store.song_rows import Settings, Song
from corpus.tokenizer import VERSION
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode
from corpus.tokenizer.model import Cells, Encoding, IrTable, References


def index_rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    """The rows that take a batch into the index, to be written once and in one transaction.

    An ingest calls this on the songs it has in hand, and `corpus index` on stored ones.
    """
    tables: dict[Table, Columns] = {indexed_songs: {"song_id": np.array([s.id for s in batch])}}
    for product in PRODUCTS:
        tables |= product_rows(product, batch)
    return tables


def product_rows(product: Product, batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    return resolve_name(product.maker)(batch) if product.maker and batch else {}


def stored_uses(connection: Connection, ids: Sequence[int]) -> Uses:
    return join_uses([song_uses(song)[0] for song in load_songs(connection, ids)])


def from_ingest(song: Song) -> EncodedSong:
    source = Source(song.performance, song.transcription) if song.performance else None
    return EncodedSong(song.id, song.transcription.score, song.encoding, source)


def load_songs(
    connection: Connection, ids: Sequence[int], with_sources: bool = False
) -> list[EncodedSong]:
    query = select(*songs.c["id", "tokenizer_version", "tokenizer_settings", "grid"], tokens.c.zstd)
    query = query.outerjoin_from(songs, tokens, tokens.c.song_id == songs.c.id).order_by(songs.c.id)
    wanted = ids if with_sources else []
    files = dict(rows_where_in(connection, select(source_bytes), source_bytes.c.source_id, wanted))
    batch = []
    for song_id, version, settings, grid, blob in rows_where_in(connection, query, songs.c.id, ids):
        if version != VERSION:
            raise CorpusError(
                f"song {song_id} is from tokenizer version {version}, not {VERSION}; "
                "run `corpus retokenize`"
            )
        score = decode(unpack_ids(blob))
        source = _read_source(decompress(files.get(song_id, b"")), grid) if with_sources else None
        encoding = encode(score, Settings.parse(settings).references)
        batch.append(EncodedSong(song_id, score, encoding, source))
    return batch


def _read_source(data: bytes, grid: str | None = None) -> Source:
    performance, transcription, _ = on_stored_grid(data, grid, voicing=True)
    return Source(performance, transcription)


def warm_up(decoder: bool = False) -> None:
    """An ingest of new songs does without the decoder, which is slow to compile."""
    ids = pipeline.warm_up(_load_kernels)
    if any_reads_source():
        source = _read_source(pipeline.sample())
        score = source.transcription.score
        index_rows([EncodedSong(0, score, encode(score), source)])
    if decoder:
        decode(ids)


def _load_kernels() -> None:
    """On a song of no measures, so as not to wait for the encoder to compile."""
    ints, longs = np.empty(0, np.int32), np.empty(0, np.int64)
    table, references = IrTable(longs, longs, ints), References(*[ints] * len(References._fields))
    cells = Cells(ints, ints, longs, longs)
    encoding = Encoding(np.empty(0, np.uint16), ints, cells, table, table, references, 0.0)
    one = np.zeros(1, np.int32)
    score = Score(120, one, one, ints, ints, ints, one, ints, ints)
    for product in PRODUCTS:
        if not product.reads_source:
            product_rows(product, [EncodedSong(0, score, encoding)])

"""What the index keeps about each song. Importing this module loads Numba."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, Table, delete, select

from corpus import pipeline
from corpus.errors import CorpusError
from corpus.index import reuse
from corpus.index.contours import abridged, contour
from corpus.index.fingerprints import fingerprints
from corpus.index.lines import top_lines
from corpus.index.model import EncodedSong
from corpus.index.postings import Uses, join_uses
from corpus.index.repetition import tally_song
from corpus.index.shingles import shingle_set, stock_figures
from corpus.index.songs import SONGS_PER_UNIT
from corpus.index.uses import song_uses
from corpus.score.model import Score
from corpus.store import staging
from corpus.store.blobs import unpack_ids
from corpus.store.bulk import Columns, append, chunks, rows_where_in
from corpus.store.schema import (
    indexed_songs,
    packed_rhythms,
    song_contours,
    song_links,
    song_shingles,
    song_tallies,
    songs,
    staged_ir,
    staged_uses,
    tokens,
)
from corpus.store.song_rows import Song
from corpus.store.songs import request_grouping
from corpus.tokenizer import VERSION
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode
from corpus.tokenizer.model import Cells, Encoding, IrTable, References, known_kinds

_SONG_TABLES = (indexed_songs, song_tallies, song_contours, song_shingles, song_links)


def index_rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    """The rows that take a batch into the index, to be appended once and in one transaction.

    An ingest calls this on the songs it has in hand, and `corpus index` on stored ones.
    """
    ids = np.array([song.id for song in batch])
    prints = [fingerprints(song.score) for song in batch]
    tallies = np.array([*map(tally_song, batch, prints)])
    uses, rhythm_tables = zip(*map(song_uses, batch, prints), strict=True)
    lines = [top_lines(song.score) for song in batch]
    shingles = [
        shingle_set(s.score, each, stock_figures()) for s, each in zip(batch, lines, strict=True)
    ]
    return {
        indexed_songs: {"song_id": ids},
        song_contours: {
            "song_id": ids,
            "contours": [abridged(contour(each)).tobytes() for each in lines],
        },
        song_shingles: {"song_id": ids, "shingles": [s.astype("<u4").tobytes() for s in shingles]},
        song_tallies: dict(zip(song_tallies.c.keys(), [ids, *tallies.T], strict=True)),
        staged_uses: reuse.staged_columns(join_uses(uses)),
        staged_ir: staging.staged_columns({packed_rhythms: rhythm_tables}),
    }


def forget(connection: Connection, ids: Sequence[int]) -> None:
    """Undo `index_rows` for indexed songs. Their rows in `songs` and `tokens` are still there."""
    try:
        for chunk in chunks(ids, SONGS_PER_UNIT):
            append(connection, staged_uses, reuse.staged_columns(stored_uses(connection, chunk)))
    except CorpusError:
        # Tokens that are damaged or from another version no longer say where a song was counted.
        forget_all(connection)
        return
    for chunk in chunks(ids):
        for table in _SONG_TABLES:
            connection.execute(delete(table).where(table.c.song_id.in_(chunk)))
    request_grouping(connection)


def forget_all(connection: Connection) -> None:
    """Empty the index. Songs keep their families and splits until it is rebuilt."""
    reuse.clear_counts(connection)
    for table in _SONG_TABLES:
        connection.execute(delete(table))
    request_grouping(connection)


def stored_uses(connection: Connection, ids: Sequence[int]) -> Uses:
    batch = load_songs(connection, ids)
    return join_uses([song_uses(song, fingerprints(song.score))[0] for song in batch])


def from_ingest(song: Song) -> EncodedSong:
    return EncodedSong(song.id, song.transcription.score, song.encoding)


def load_songs(connection: Connection, ids: Sequence[int]) -> list[EncodedSong]:
    query = select(*songs.c["id", "tokenizer_version", "tokenizer_settings"], tokens.c.zstd)
    query = query.outerjoin_from(songs, tokens, tokens.c.song_id == songs.c.id).order_by(songs.c.id)
    batch = []
    for song_id, version, settings, blob in rows_where_in(connection, query, songs.c.id, ids):
        if version != VERSION:
            raise CorpusError(
                f"song {song_id} is from tokenizer version {version}, not {VERSION}; "
                "run `corpus retokenize`"
            )
        score = decode(unpack_ids(blob))
        batch.append(EncodedSong(song_id, score, encode(score, known_kinds(settings))))
    return batch


def warm_up(decoder: bool = False) -> None:
    """An ingest of new songs does without the decoder, which is slow to compile."""
    ids = pipeline.warm_up(_load_kernels)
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
    index_rows([EncodedSong(0, score, encoding)])

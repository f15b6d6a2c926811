"""What the index keeps about each song. Importing this module loads Numba."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table, select

from corpus.errors import CorpusError
from corpus.index.model import EncodedSong
from corpus.ingest import pipeline
from corpus.progress import SILENT, Progress
from corpus.store.blobs import unpack_ids
from corpus.store.bulk import Columns, rows_where_in
from corpus.store.schema import indexed_songs, songs, tokens
from corpus.store.song_rows import Song, kinds_of
from corpus.tokenizer import VERSION
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode


def index_rows(batch: Sequence[EncodedSong]) -> dict[Table, Columns]:
    """The rows that take a batch into the index, to be appended once and in one transaction.

    An ingest calls this on the songs it has in hand, and `corpus index` on stored ones.
    """
    return {
        indexed_songs: {"song_id": [song.id for song in batch]},
    }


def forget(connection: Connection, ids: Sequence[int]) -> None:
    """Undo `index_rows` for indexed songs. Their rows in `songs` and `tokens` are still there."""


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
                "run `corpus ingest` to tokenize it again"
            )
        score = decode(unpack_ids(blob))
        batch.append(EncodedSong(song_id, score, encode(score, kinds_of(settings))))
    return batch


def warm_up(progress: Progress = SILENT, decoder: bool = False) -> None:
    """An ingest of new songs does without the decoder, which is slow to compile."""

    def describe(song: Song) -> None:
        index_rows([from_ingest(song)])
        if decoder:
            decode(song.encoding.ids)

    pipeline.warm_up(progress, then=describe)

"""Stored token ids. Those of another tokenizer version would be read as other music."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, select

from corpus.arrays import Ids
from corpus.errors import CorpusError
from corpus.store.blobs import stream_ids
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import songs
from corpus.store.songs import song_ids
from corpus.tokenizer import VERSION


def require_our_version(connection: Connection, chosen: ColumnElement[bool]) -> None:
    others = select(songs.c.tokenizer_version).where(songs.c.tokenizer_version != VERSION, chosen)
    if version := connection.scalar(others.limit(1)):
        raise CorpusError(
            f"the stored tokens are from tokenizer version {version}, not {VERSION}; "
            "run `corpus retokenize` to redo them"
        )


def token_ids(database: Database, song_id: int) -> Ids:
    with database.read() as connection:
        require_our_version(connection, songs.c.id == song_id)
    for _, ids in stream_ids(database, [song_id]):
        return ids
    raise CorpusError(f"song {song_id} has no tokens; see `corpus verify`")


def sequences(database: Database, song_filter: SongFilter) -> Iterator[tuple[int, Ids]]:
    with database.read() as connection:
        require_our_version(connection, song_filter.condition())
        return stream_ids(database, song_ids(connection, song_filter))

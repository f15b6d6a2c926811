"""The ids that songs had when an export chose them.

No transaction outlasts a fork, so each read checks that the same tokenizer made what it finds.
"""

from collections.abc import Iterator

from sqlalchemy import select

from corpus.arrays import Ids
from corpus.errors import CorpusError
from corpus.export.kind import Batch
from corpus.export.selection import Song
from corpus.store.blobs import unpack_ids
from corpus.store.bulk import chunks, rows_where_in
from corpus.store.schema import songs, tokens
from corpus.tokenizer import VERSION

_SONGS_PER_READ = 128
_stored = select(*songs.c["id", "tokenizer_version", "tokenizer_settings"], tokens.c.zstd)
_stored = _stored.outerjoin(tokens, tokens.c.song_id == songs.c.id)


def stored_ids(batch: Batch) -> Iterator[tuple[Song, Ids]]:
    for chunk in chunks(batch.songs, _SONGS_PER_READ):
        with batch.database.read() as connection:
            rows = rows_where_in(connection, _stored, songs.c.id, [song.id for song in chunk])
            blobs = {(id_, version, settings): blob for id_, version, settings, blob in rows}
        for song in chunk:
            chosen = song.id, VERSION, song.tokenizer_settings
            if chosen not in blobs:
                raise CorpusError(
                    f"song {song.id} changed during the export, which added nothing; "
                    "export again once the `retokenize` or `remove` has ended"
                )
            if blobs[chosen] is None:
                raise CorpusError(
                    f"song {song.id} has no tokens; see `corpus verify`, and export again"
                )
            yield song, unpack_ids(blobs[chosen])

"""A stored song as it was played. The database keeps no expression, so it comes from the source."""

from corpus.convert import read_music
from corpus.errors import CorpusError
from corpus.score.music import Music
from corpus.store.blobs import stream_sources
from corpus.store.database import Database


def played(database: Database, song_id: int) -> Music:
    for _, source in stream_sources(database, [song_id]):
        return read_music(source, expression=True)
    raise CorpusError(f"song {song_id} has no source; see `corpus verify`")

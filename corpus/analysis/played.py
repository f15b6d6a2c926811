"""A stored song as it was played. The database keeps no expression, so it comes from the source."""

from corpus.errors import CorpusError
from corpus.rereading import reread
from corpus.score.music import Music
from corpus.store.database import Database


def played(database: Database, song_id: int) -> Music:
    for _, song in reread(database, [song_id], voicing=True):
        return song.music()
    raise CorpusError(f"song {song_id} has no source; see `corpus verify`")

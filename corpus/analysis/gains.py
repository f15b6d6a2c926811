"""What each kind of reference is worth, found by encoding songs again without it."""

from sqlalchemy import select

from corpus.analysis.repetition import share
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows
from corpus.store.schema import songs
from corpus.tokenizer.model import KINDS

SAMPLE_SIZE = 100


def gains(database: Database, song_filter: SongFilter) -> Rows:
    """The sample is the songs with the lowest MD5s, which is random and yet the same each time."""
    # The sources are quicker to read again than the decoder is to compile.
    from corpus.rereading import reread
    from corpus.tokenizer.encoder import encode_ids

    with database.read() as connection:
        query = select(songs.c.id).where(song_filter.condition()).order_by(songs.c.md5)
        ids = connection.scalars(query.limit(SAMPLE_SIZE)).all()
    scores = [song.transcription.score for _, song in reread(database, ids)]

    def length(without: set[str]) -> int:
        return sum(len(encode_ids(score, set(KINDS) - without)) for score in scores)

    shortest = length(set())
    lengths = {kind: length({kind}) for kind in KINDS} | {"all": length(set(KINDS))}
    rows = [
        (kind, len(scores), longer, longer - shortest, share(longer - shortest, longer))
        for kind, longer in lengths.items()
    ]
    return Rows(("kind", "song_count", "ids_without", "ids_saved", "share"), rows)

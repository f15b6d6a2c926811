"""Making sources pending again. The ingest that follows, or any later one, redoes them."""

from collections.abc import Collection

from sqlalchemy import or_, select, update

from corpus.index.songs import forget_all
from corpus.ingest.pending import MAX_ATTEMPTS
from corpus.store.database import Database
from corpus.store.schema import OK, PENDING, REJECTED, REPAIRED, songs, sources, tokenizer
from corpus.store.settings import bind_if_new
from corpus.store.song_rows import Settings
from corpus.tokenizer import VERSION
from corpus.tokenizer.model import known_kinds

_make_pending = update(sources).values(status=PENDING, reason=None, attempts=0)


def change_tokenizer(
    database: Database, kinds: Collection[str] | None, keep_grid: bool | None = None
) -> None:
    """Bind the corpus to this version and these settings. None leaves a setting as it is."""
    references = None if kinds is None else known_kinds(kinds)
    with database.write(lock="tokenizer") as connection:
        bind_if_new(connection)
        # The lock waits for batches that are being written, so the update below sees their songs.
        old = connection.execute(select(tokenizer).with_for_update()).one()
        chosen = zip((references, keep_grid), Settings.parse(old.settings), strict=True)
        settings = str(Settings._make(had if wanted is None else wanted for wanted, had in chosen))
        connection.execute(update(tokenizer).values(version=VERSION, settings=settings))
        if old.version != VERSION:  # the new reader may cope with them
            connection.execute(_make_pending.where(sources.c.status == REJECTED))
        differs = or_(songs.c.tokenizer_version != VERSION, songs.c.tokenizer_settings != settings)
        outdated = sources.c.id.in_(select(songs.c.id).where(differs))
        redo = _make_pending.where(outdated, sources.c.status.in_([OK, REPAIRED]))
        if connection.execute(redo).rowcount or old.version != VERSION:  # former songs too
            forget_all(connection)  # far quicker than song by song


def revive_crashed(database: Database) -> None:
    """Give the files that were rejected for killing processes another try, each alone."""
    crashed = _make_pending.where(sources.c.status == REJECTED, sources.c.attempts >= MAX_ATTEMPTS)
    with database.write() as connection:
        connection.execute(crashed.values(attempts=1))

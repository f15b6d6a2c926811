"""How far the index has come, as the database alone tells it."""

from sqlalchemy import func, select

from corpus.index import backlog, links, reuse, shards, songs
from corpus.index.runner import outstanding
from corpus.store import schema, staging
from corpus.store.database import Database

_SHARD_COUNTS = {songs.STORING_TEXT: staging.SHARD_COUNT, reuse.COUNTING: shards.SHARD_COUNT}


def headway(database: Database) -> tuple[str, int, int] | None:
    """The first stage with work, how much of it is done, and its total in songs or else units."""
    if (work := outstanding(database)) is None:
        return None
    stage, units = work
    left = sum(len(unit) if isinstance(unit, list) else 1 for unit in units)
    total = _SHARD_COUNTS.get(stage, left)
    if stage in (songs.INDEXING, backlog.REBUILDING, links.LINKING):
        with database.read() as connection:
            total = connection.scalar(select(func.count()).where(schema.songs.c.live)) or 0
            if stage is links.LINKING:
                linked = connection.scalar(select(func.count()).select_from(schema.song_links))
                left = total - (linked or 0)
    return stage.name, max(total - left, 0), total

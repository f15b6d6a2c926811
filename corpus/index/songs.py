"""The stages that take songs into the index and out of it. `indexed_songs` says which are in."""

from collections.abc import Sequence

from sqlalchemy import Connection, Select, Table, exists, select

from corpus.index.stage import Stage, Tally
from corpus.store.bulk import append, chunks, rows_where_in
from corpus.store.database import Database
from corpus.store.schema import indexed_songs, songs, staged_ir
from corpus.store.songs import lock_sources

SONGS_PER_UNIT = 96

_unindexed = select(songs.c.id).where(
    songs.c.live, ~exists().where(indexed_songs.c.song_id == songs.c.id)
)
_departed = select(indexed_songs.c.song_id).where(
    ~exists().where(songs.c.id == indexed_songs.c.song_id, songs.c.live)
)


def forget_songs(connection: Connection, ids: Sequence[int]) -> int:
    """Take songs out of the index, and return how many were in it.

    Call this with their sources locked, and before their tokens are deleted or replaced.
    The next index run corrects the counts, and takes in again those that are still live.
    """
    held = _among(connection, select(indexed_songs.c.song_id), ids)
    if held:
        from corpus.index.song_data import forget

        forget(connection, held)
    return len(held)


def _forget(database: Database, ids: list[int]) -> Tally:
    with database.write() as connection:
        lock_sources(connection, ids)
        return {"songs taken out": forget_songs(connection, _among(connection, _departed, ids))}


def _index(database: Database, ids: list[int]) -> Tally:
    from corpus.index.song_data import index_rows, load_songs

    with database.read() as connection:
        batch = load_songs(connection, _among(connection, _unindexed, ids))
    while batch:
        # Rows are made before the transaction, in which other writers to SQLite must wait.
        tables = index_rows(batch)
        with database.write() as connection:
            lock_sources(connection, ids)
            wanted = _among(connection, _unindexed, [song.id for song in batch])
            if len(wanted) == len(batch):
                for table, columns in tables.items():
                    append(connection, table, columns)
                break
        batch = [song for song in batch if song.id in wanted]
    return {"songs indexed": len(batch)}


def _store_text(database: Database, shard: int) -> None:
    from corpus.store.staging import merge_shard

    merge_shard(database, shard)


def _warm_up_texts() -> None:
    from corpus import pipeline

    pipeline.warm_up()


def shards_of(connection: Connection, staged: Table) -> list[int]:
    return sorted(connection.scalars(select(staged.c.shard).distinct()))


def _among(connection: Connection, query: Select[int], ids: Sequence[int]) -> list[int]:
    rows = rows_where_in(connection, query, query.selected_columns[0], ids)
    return sorted(row[0] for row in rows)


def in_units(connection: Connection, query: Select[int]) -> list[Sequence[int]]:
    """The songs that a query finds, in batches."""
    return list(chunks(sorted(connection.scalars(query)), SONGS_PER_UNIT))


def warm_up() -> None:
    """Load the kernels that decode and describe stored songs."""
    from corpus.index import song_data

    song_data.warm_up(decoder=True)


FORGETTING = Stage("Taking songs out", lambda c: in_units(c, _departed), _forget, warm_up)
INDEXING = Stage("Indexing songs", lambda c: in_units(c, _unindexed), _index, warm_up)
STORING_TEXT = Stage(
    "Storing patterns", lambda c: shards_of(c, staged_ir), _store_text, _warm_up_texts
)

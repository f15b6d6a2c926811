"""The stages that take songs into the index and out of it. `indexed_songs` says which are in."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, Select, Table, bindparam, delete, exists, select, update

from corpus.errors import CorpusError
from corpus.index.products import PRODUCTS, any_reads_source
from corpus.index.shards import staged_columns
from corpus.index.stage import Report, Stage
from corpus.index.versions import adopt_versions, hold_versions
from corpus.store.bulk import Columns, append, chunks, rows_where_in
from corpus.store.database import Database
from corpus.store.schema import (
    index_backlog,
    indexed_songs,
    song_chords,
    songs,
    staged_ir,
    staged_uses,
)
from corpus.store.songs import lock_sources, request_grouping

SONGS_PER_UNIT = 96

_unindexed = select(songs.c.id).where(
    songs.c.live, ~exists().where(indexed_songs.c.song_id == songs.c.id)
)
_departed = select(indexed_songs.c.song_id).where(
    ~exists().where(songs.c.id == indexed_songs.c.song_id, songs.c.live)
)
_TELL_KEYS = (
    update(songs)
    .where(song_chords.c.song_id.in_(bindparam("ids", expanding=True)))
    .where(songs.c.id == song_chords.c.song_id, songs.c.key.is_distinct_from(song_chords.c.key))
    .values(key=song_chords.c.key)
)


def write_rows(connection: Connection, tables: Mapping[Table, Columns]) -> None:
    """Store rows from `song_data`, unless a newer program has taken over the index."""
    hold_versions(connection)
    for table, columns in tables.items():
        append(connection, table, columns)
    if song_chords in tables:
        connection.execute(_TELL_KEYS, {"ids": tables[song_chords]["song_id"]})


def forget_songs(connection: Connection, ids: Sequence[int]) -> int:
    """Take songs out of the index, and return how many were in it.

    Call this with their sources locked, and before their tokens are deleted or replaced.
    The next index run corrects the counts, and takes in again those that are still live.
    """
    held = _among(connection, select(indexed_songs.c.song_id), ids)
    if not held:
        return 0
    from corpus.index.song_data import stored_uses

    hold_versions(connection)
    try:
        for chunk in chunks(held, SONGS_PER_UNIT):
            append(connection, staged_uses, staged_columns(stored_uses(connection, chunk)))
    except CorpusError:
        # Tokens that are damaged or from another version no longer say where a song was counted.
        forget_all(connection)
        return len(held)
    tables = [indexed_songs, index_backlog, *(t for product in PRODUCTS for t in product.tables)]
    for chunk in chunks(held):
        for table in tables:
            connection.execute(delete(table).where(table.c.song_id.in_(chunk)))
    request_grouping(connection)
    return len(held)


def forget_all(connection: Connection) -> None:
    """Empty the index. Songs keep their families and splits until it is rebuilt."""
    hold_versions(connection)
    for product in PRODUCTS:
        product.clear(connection)
    for table in (indexed_songs, index_backlog):
        connection.execute(delete(table))


def _forget(database: Database, ids: list[int]) -> Report:
    with database.write() as connection:
        lock_sources(connection, ids)
        return {"songs taken out": forget_songs(connection, _among(connection, _departed, ids))}


def _index(database: Database, ids: list[int]) -> Report:
    from corpus.index.song_data import index_rows, load_songs

    adopt_versions(database)
    with database.read() as connection:
        batch = load_songs(connection, _among(connection, _unindexed, ids), any_reads_source())
    while batch:
        # Rows are made before the transaction, in which other writers to SQLite must wait.
        tables = index_rows(batch)
        with database.write() as connection:
            lock_sources(connection, ids)
            wanted = _among(connection, _unindexed, [song.id for song in batch])
            if len(wanted) == len(batch):
                write_rows(connection, tables)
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

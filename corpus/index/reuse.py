"""The stages that keep the reuse counts.

Every key's row holds its postings. Songs that come, go or change family stage their uses. A merge
then joins those to the stored postings, drops the songs that are not indexed, and counts afresh.
So staged uses only say where to look: their order, and any repetition, makes no difference.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, delete, exists, func, select, update

from corpus.arrays import Longs
from corpus.index import postings as p
from corpus.index.shards import count_merge, staged_columns
from corpus.index.songs import in_units, shards_of, warm_up
from corpus.index.stage import Stage
from corpus.index.versions import hold_versions
from corpus.store.blobs import decompress
from corpus.store.bulk import Columns, append, chunks
from corpus.store.database import Database
from corpus.store.schema import indexed_songs, reuse_counts, reuse_shards, songs, staged_uses

_USES_PER_ROUND = 5_000_000

FAMILY = func.coalesce(songs.c.family_id, songs.c.id)
_is_its_song = songs.c.id == indexed_songs.c.song_id
_lacks_family = indexed_songs.c.counted_family.is_(None)
_note_family = update(indexed_songs).values(
    counted_family=select(FAMILY).where(_is_its_song).scalar_subquery()
)
_moved = select(indexed_songs.c.song_id).where(
    _is_its_song, indexed_songs.c.counted_family != FAMILY
)


def _note_new_families(database: Database, _: None) -> None:
    with database.write(lock="counted families") as connection:
        connection.execute(_note_family.where(_lacks_family))


def _note_moves(database: Database, ids: list[int]) -> None:
    from corpus.index.song_data import stored_uses

    with database.read() as connection:
        columns = staged_columns(stored_uses(connection, ids))
    with database.write(lock="counted families") as connection:
        hold_versions(connection)
        connection.execute(_note_family.where(indexed_songs.c.song_id.in_(ids)))
        append(connection, staged_uses, columns)


def _merge(database: Database, shard: int) -> None:
    """One round of a shard. It is computed outside the transaction, and may come to nothing."""
    with database.read() as connection:
        if _new_songs(connection):
            return
        merges = connection.scalar(select(reuse_shards.c.merges).filter_by(shard=shard)) or 0
        staged_ids, uses = _read_round(connection, shard)
        if not staged_ids:
            return
        families = p.family_table(connection, *indexed_songs.c["song_id", "counted_family"])
        changes = [
            (table, *_changes(connection, table, uses.compress(uses["kind"] == kind), families))
            for kind, table in enumerate(reuse_counts)
        ]
    with database.write() as connection:
        hold_versions(connection)
        count_merge(connection, [shard])
        if connection.scalar(select(reuse_shards.c.merges).filter_by(shard=shard)) > merges + 1:
            connection.rollback()  # another process was quicker
            return
        for chunk in chunks(staged_ids):
            connection.execute(delete(staged_uses).where(staged_uses.c.id.in_(chunk)))
        for table, stored, rows in changes:
            for chunk in chunks(stored):
                connection.execute(delete(table).where(table.c.id.in_(chunk)))
            for columns in rows:
                append(connection, table, columns)


def _read_round(connection: Connection, shard: int) -> tuple[list[int], p.Uses]:
    query = select(*staged_uses.c["id", "zstd"]).where(staged_uses.c.shard == shard)
    ids, data = [], bytearray()
    with connection.execute(query.execution_options(yield_per=64)) as rows:
        for row in rows:
            ids.append(row.id)
            data += decompress(row.zstd)
            if len(data) > _USES_PER_ROUND * p.USE.itemsize:
                break
    return ids, np.frombuffer(data, p.USE)


def _changes(
    connection: Connection, table: Table, uses: p.Uses, families: Longs
) -> tuple[list[int], list[Columns]]:
    """The ids of the stored rows that the uses concern, and the rows to put in their place."""
    stored: list[int] = []
    rows: list[Columns] = []
    for keys, sizes, ranked in p.ranked_slices(uses):
        if found := _stored_rows(connection, table, keys):
            ids, blobs = zip(*found, strict=True)
            stored += ids
            ranked = np.concatenate([p.unpack(blobs, np.searchsorted(keys, ids)), ranked])
        ranked = np.sort(p.of_known_songs(ranked, families))
        ranked = ranked[p.run_starts(ranked)]
        counts = p.count(ranked, families)
        rows.append(
            {
                "id": keys[counts.ranks],
                "size": sizes[counts.ranks],
                **{name: getattr(counts, name) for name in p.Counts._fields[2:]},
                "postings": p.pack(ranked, counts.starts),
            }
        )
    return stored, rows


def _stored_rows(connection: Connection, table: Table, keys: Longs) -> Sequence[Any]:
    in_range = exists().where(table.c.id.between(int(keys[0]), int(keys[-1])))
    if not connection.scalar(select(in_range)):
        return []
    query = select(table.c.id, table.c.postings).where(table.c.id.in_(keys.tolist()))
    return connection.execute(query).all()


def _new_songs(connection: Connection) -> list[None]:
    return [None] if connection.scalar(select(exists().where(_lacks_family))) else []


NEW_FAMILIES = Stage("Noting families", _new_songs, _note_new_families)
MOVES = Stage("Noting changed families", lambda c: in_units(c, _moved), _note_moves, warm_up)
COUNTING = Stage("Counting reuse", lambda c: shards_of(c, staged_uses), _merge)

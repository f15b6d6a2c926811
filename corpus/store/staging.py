"""Patterns, bags and rhythms reach their tables in two steps, because their ids are random.

Each batch stages its own as one blob per range of ids. A merge then takes a range at a time,
spells each new entry once, and inserts in order.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection, Table, delete, select

from corpus.arrays import Longs
from corpus.store.blobs import compress, decompress
from corpus.store.bulk import Columns, append, chunks, rows_where_in
from corpus.store.database import Database
from corpus.store.schema import bags, packed_patterns, packed_rhythms, staged_ir
from corpus.store.shorthand import shortened
from corpus.tokenizer import ir_table
from corpus.tokenizer.model import IrTable

# Enough ranges that all of Lakh takes one round each. A second one splits the first one's pages.
_RANGE_COUNTS = {packed_patterns: 32, bags: 4, packed_rhythms: 2}
_SHARD_TABLES = [table for table, count in _RANGE_COUNTS.items() for _ in range(count)]
SHARD_COUNT = len(_SHARD_TABLES)
_BYTES_PER_ROUND = 128 * 2**20
_ROWS_PER_COMMIT = 2**16


def staged_columns(entries: Mapping[Table, Sequence[IrTable]]) -> Columns:
    """The rows of `staged_ir` for a batch, from each target's entries by song."""
    blobs: dict[int, bytes] = {}
    for table, by_song in entries.items():
        if not by_song:
            continue
        merged, count = ir_table.merge(by_song), _RANGE_COUNTS[table]
        lowest_ids = np.arange(count) * (2**63 // count)
        bounds = [*np.searchsorted(merged.ids, lowest_ids).tolist(), len(merged.ids)]
        for shard, (start, stop) in enumerate(pairwise(bounds), _SHARD_TABLES.index(table)):
            if start < stop:
                blobs[shard] = _pack(merged, start, stop)
    return {"shard": list(blobs), "zstd": list(blobs.values())}


def merge_shard(database: Database, shard: int) -> None:
    """Move a shard's entries to their table. It is safe to run twice, also at once."""
    target = _SHARD_TABLES[shard]
    while True:
        with database.read() as connection:
            staged = _read_round(connection, shard)
            if not staged:
                return
            blob_ids = list(staged)
            merged = ir_table.merge([staged.pop(blob_id) for blob_id in blob_ids])
            missing = _missing(connection, target, merged.ids)
        starts = range(0, max(len(missing), 1), _ROWS_PER_COMMIT)
        for start in starts:
            new = ir_table.select(merged, missing[start : start + _ROWS_PER_COMMIT])
            texts = ir_table.texts(new, str if target is bags else shortened)
            with database.write(lock=f"merge {shard}") as connection:
                append(connection, target, {"id": new.ids, "ir": texts}, "DO NOTHING")
                if start == starts[-1]:  # one wait for the lock fewer
                    for chunk in chunks(blob_ids):
                        connection.execute(delete(staged_ir).where(staged_ir.c.id.in_(chunk)))


def _read_round(connection: Connection, shard: int) -> dict[int, IrTable]:
    query = select(*staged_ir.c["id", "zstd"]).where(staged_ir.c.shard == shard)
    staged, size = {}, 0
    with connection.execute(query.execution_options(yield_per=64)) as rows:
        for row in rows:
            data = decompress(row.zstd)
            staged[row.id] = _unpack(data)
            size += len(data)
            if size > _BYTES_PER_ROUND:
                break
    return staged


def _missing(connection: Connection, target: Table, ids: Longs) -> Longs:
    """The places of the sorted ids that the table lacks."""
    stored = select(target.c.id)
    if not connection.scalar(
        select(stored.where(target.c.id.between(*ids[[0, -1]].tolist())).exists())
    ):
        return np.arange(len(ids))
    known = [row.id for row in rows_where_in(connection, stored, target.c.id, ids.tolist())]
    return np.flatnonzero(~np.isin(ids, np.array(known, np.int64)))


def _pack(table: IrTable, start: int, stop: int) -> bytes:
    starts = table.starts[start : stop + 1]
    longs = np.concatenate([[stop - start], table.ids[start:stop], starts - starts[0]])
    words = table.words[starts[0] : starts[-1]]
    return compress(longs.astype("<i8").tobytes() + words.astype("<i4").tobytes())


def _unpack(data: bytes) -> IrTable:
    count = int.from_bytes(data[:8], "little")
    longs = np.frombuffer(data, "<i8", 2 * count + 2).astype(np.int64)
    words = np.frombuffer(data, "<i4", offset=longs.nbytes).astype(np.int32)
    return IrTable(longs[1 : count + 1], longs[count + 1 :], words)

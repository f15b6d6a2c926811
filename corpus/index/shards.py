"""Uses wait to be counted in shards, which are ranges of their keys."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, delete

from corpus.index import postings as p
from corpus.store.blobs import compress
from corpus.store.bulk import Columns, append
from corpus.store.schema import packed_rhythms, reuse_counts, reuse_shards, staged_uses

_SHARD_BITS = 4
SHARD_COUNT = 1 << _SHARD_BITS


def staged_columns(uses: p.Uses) -> Columns:
    """The rows of `staged_uses`. A shard is a range of hashes, so that it is stored in order."""
    keys = uses["key"]
    low_bits, high_bits = keys & SHARD_COUNT - 1, keys >> 63 - _SHARD_BITS
    shards = np.where(uses["kind"] == p.PROGRESSIONS, low_bits, high_bits).astype(np.uint8)
    order = np.argsort(shards, kind="stable")
    starts = p.run_starts(shards[order].astype(np.int64))
    pieces = np.split(uses.take(order), starts)[1:]
    blobs = [compress(piece.tobytes()) for piece in pieces]
    return {"shard": shards[order[starts]].tolist(), "zstd": blobs}


def clear_counts(connection: Connection) -> None:
    count_merge(connection, range(SHARD_COUNT))
    for table in (staged_uses, packed_rhythms, *reuse_counts):
        connection.execute(delete(table))


def count_merge(connection: Connection, shards: Sequence[int]) -> None:
    """This also locks the shards."""
    increase = "(shard) DO UPDATE SET merges = reuse_shards.merges + 1"
    append(connection, reuse_shards, {"shard": shards, "merges": [1] * len(shards)}, increase)

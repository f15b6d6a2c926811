"""Songs to shuffled shards, a shard to a worker."""

import math
import random
from collections import Counter
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from corpus.export.containers import write_shard
from corpus.export.kind import Batch, Column, Converter, Facts, Kind, Row, Skipped
from corpus.export.selection import Song, shuffled
from corpus.store.database import Database

_SONG_COLUMNS = {"song_id": Column("int64"), "md5": Column("str"), "family_id": Column("int64")}


class Shard(NamedTuple):
    split: str
    number: int
    songs: list[Song]


class Written(NamedTuple):
    path: Path | None  # None if there were no rows
    counts: Counter[str]
    skipped: Counter[str]
    used: set[int]


def all_columns(kind: Kind) -> dict[str, Column]:
    return _SONG_COLUMNS | kind.columns()


def plan_shards(kind: Kind, split: str, songs: list[Song]) -> list[Shard]:
    """Deal shuffled songs into shards of about equal size."""
    songs = shuffled(songs, kind.seed)
    starts = list(accumulate((song.note_count for song in songs), initial=0))
    total = starts.pop() + 1
    count = math.ceil(total / kind.notes_per_shard)
    groups = groupby(zip(starts, songs, strict=True), lambda pair: pair[0] * count // total)
    return [Shard(split, number, [song for _, song in group]) for number, group in groups]


def make_shard(
    database: Database, kind: Kind, convert: Converter, facts: Facts, staging: Path, shard: Shard
) -> Written:
    batch = Batch(database, shard.split, shard.songs, facts)
    rows: list[Row] = []
    skipped = Counter[str]()
    counts = Counter(songs=0, notes=0, rows=0)
    for song, result in zip(shard.songs, convert(batch), strict=True):
        if isinstance(result, Skipped):
            skipped[result.reason] += 1
            continue
        counts.update(songs=1, notes=song.note_count, rows=len(result))
        origin = {"song_id": song.id, "md5": song.md5, "family_id": song.family_id}
        rows += (origin | row for row in result)
    counts.update(batch.counts)
    if not rows:
        return Written(None, counts, skipped, batch.used)
    random.Random(f"{kind.seed} {shard.split} {shard.number}").shuffle(rows)
    path = staging / f"{shard.split}-{shard.number}"
    write_shard(path, kind.container, all_columns(kind), rows)
    return Written(path, counts, skipped, batch.used)

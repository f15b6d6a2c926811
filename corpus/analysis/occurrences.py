"""Where a pattern or a bag occurs."""

import re
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Column, Connection, select

from corpus.analysis.patterns import chosen_families
from corpus.errors import CorpusError
from corpus.index import postings as p
from corpus.index.runner import read_current
from corpus.store import schema
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import cells, channels, songs

_KINDS = (
    (schema.patterns, schema.pattern_counts, cells.c.pattern_id),
    (schema.bags, schema.bag_counts, cells.c.bag_id),
)


class Occurrence(NamedTuple):
    """In one channel of one song."""

    song_id: int
    artist: str | None
    title: str | None
    channel: int
    role: str
    measures: list[int]


class Occurrences(NamedTuple):
    """The counts cover all of the filter's songs, however few are listed."""

    id: int
    ir: str
    cell_count: int
    song_count: int
    family_count: int
    found: list[Occurrence]


def occurrences(
    database: Database,
    pattern: int | str,
    song_filter: SongFilter,
    *,
    limit: int | None = 20,
    offset: int = 0,
) -> Occurrences:
    """Find a pattern or a bag, given as an id or as IR text, in any key.

    `limit` and `offset` count songs, in the order of their ids.
    """
    text = str(pattern).strip()
    is_id = re.fullmatch("[0-9]+", text)
    key = _checked_id(text) if is_id else _id_of(text)
    with read_current(database) as connection:
        for texts, counts, column in _KINDS:
            if ir := connection.scalar(select(texts.c.ir).where(texts.c.id == key)):
                blobs = connection.scalars(select(counts.c.postings).filter_by(id=key)).all()
                families = chosen_families(connection, song_filter)
                postings = p.of_known_songs(p.unpack(blobs, np.zeros(len(blobs), int)), families)
                song_ids = np.unique(p.songs_of(postings))
                return Occurrences(
                    key,
                    ir,
                    cell_count=int(p.cells_of(postings).sum()),
                    song_count=len(song_ids),
                    family_count=len(np.unique(families[song_ids])),
                    found=_in_songs(connection, column, key, song_ids[offset:][:limit].tolist()),
                )
    if is_id:
        raise _unknown(text)
    return Occurrences(key, text, 0, 0, 0, [])


def _checked_id(digits: str) -> int:
    if len(digits) > 19 or int(digits) >= 2**63:
        raise _unknown(digits)
    return int(digits)


def _unknown(digits: str) -> CorpusError:
    return CorpusError(f"no pattern or bag has the id {digits[:40]}; `corpus patterns` lists some")


def _id_of(ir: str) -> int:
    from corpus.tokenizer.hashing import ir_id
    from corpus.tokenizer.text import parse_ir

    if not ir:
        raise CorpusError("give a pattern's id or its text, such as 's_0 t_0.00'")
    return int(ir_id(parse_ir(ir)))


def _in_songs(
    connection: Connection, column: Column[int], key: int, song_ids: list[int]
) -> list[Occurrence]:
    query = select(*cells.c["song_id", "channel", "measure"]).where(column == key)
    rows = sorted(rows_where_in(connection, query, cells.c.song_id, song_ids))
    query = select(*songs.c["id", "artist", "title"], *channels.c["channel", "role"])
    query = query.where(channels.c.song_id == songs.c.id)
    names = {(r.id, r.channel): r for r in rows_where_in(connection, query, songs.c.id, song_ids)}
    return [
        Occurrence._make([*names[place], [row.measure for row in group]])
        for place, group in groupby(rows, lambda row: (row.song_id, row.channel))
    ]

"""Where a pattern, a bag or a bass progression occurs."""

import re
from collections.abc import Iterable
from functools import partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Column, Connection, select

from corpus.analysis.patterns import chosen_families
from corpus.errors import CorpusError, choice
from corpus.index import postings as p
from corpus.index.runner import read_current
from corpus.score.model import BASS, ROLES
from corpus.store import schema
from corpus.store.bulk import rows_where_in
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import cells, channels, songs
from corpus.store.tallies import PHRASE_MEASURES

_PROGRESSION = re.compile(rf"0( ([0-9]|1[01])){{{PHRASE_MEASURES - 1}}}")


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
    role: str | None = None,
    limit: int | None = 20,
    offset: int = 0,
    one_per_family: bool = False,
) -> Occurrences:
    """Find a pattern or a bag, given as an id or as IR text, in any key.

    Text such as "0 7 9 5" is a bass progression, which occurs in the measure where it starts.
    It too has an id. With a `role`, other channels are neither listed nor counted.
    `limit` and `offset` count songs, in the order of their ids.
    """
    text = str(pattern).strip()
    is_id, is_progression = re.fullmatch("[0-9]+", text), _PROGRESSION.fullmatch(text)
    if is_progression:
        key = _progression_id(map(int, text.split()))
    else:
        key = _checked_id(text) if is_id else _id_of(text)
    kinds = _PROGRESSIONS if is_progression else _PATTERNS_AND_BAGS + _PROGRESSIONS
    roles = [ROLES.index(each) for each in ([choice("role", role, ROLES)] if role else ROLES)]
    with read_current(database) as connection:
        for texts, counts, find in kinds:
            if ir := connection.scalar(select(texts.c.ir).where(texts.c[0] == key)):
                blobs = connection.scalars(select(counts.c.postings).filter_by(id=key)).all()
                families = chosen_families(connection, song_filter)
                postings = p.of_known_songs(p.unpack(blobs, np.zeros(len(blobs), int)), families)
                postings = postings[np.isin(p.roles_of(postings), roles)]
                song_ids = np.unique(p.songs_of(postings))
                oldest = np.sort(np.unique(families[song_ids], return_index=True)[1])
                listed = (song_ids[oldest] if one_per_family else song_ids)[offset:][
                    :limit
                ].tolist()
                found = _named(connection, find(connection, key, listed), listed)
                return Occurrences(
                    key,
                    ir,
                    cell_count=int(p.cells_of(postings).sum()),
                    song_count=len(song_ids),
                    family_count=len(oldest),
                    found=[each for each in found if role in (None, each.role)],
                )
    if is_id:
        raise _unknown(text)
    return Occurrences(key, text, 0, 0, 0, [])


def _progression_id(intervals: Iterable[int]) -> int:
    return reduce(lambda key, interval: 12 * key + interval % 12, intervals, 0)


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


def _cells_with(
    column: Column[int], connection: Connection, key: int, song_ids: list[int]
) -> list[Any]:
    query = select(*cells.c["song_id", "channel", "measure"]).where(column == key)
    return sorted(rows_where_in(connection, query, cells.c.song_id, song_ids))


def _progression_starts(connection: Connection, key: int, song_ids: list[int]) -> list[Any]:
    measures = schema.measures
    query = select(*cells.c["song_id", "channel", "measure"], measures.c.bass_pitch).where(
        channels.c.role == ROLES[BASS],
        channels.c.song_id == cells.c.song_id,
        channels.c.channel == cells.c.channel,
        measures.c.song_id == cells.c.song_id,
        measures.c.measure == cells.c.measure,
    )
    rows = sorted(rows_where_in(connection, query, channels.c.song_id, song_ids))
    phrases = zip(*(rows[start:] for start in range(PHRASE_MEASURES)), strict=False)
    return [
        first
        for first, *rest in phrases
        if rest[-1][:3] == (first.song_id, first.channel, first.measure + len(rest))
        and _progression_id(row[3] - first[3] for row in rest) == key
    ]


def _named(connection: Connection, rows: list[Any], song_ids: list[int]) -> list[Occurrence]:
    query = select(*songs.c["id", "artist", "title"], *channels.c["channel", "role"])
    query = query.where(channels.c.song_id == songs.c.id)
    names = {(r.id, r.channel): r for r in rows_where_in(connection, query, songs.c.id, song_ids)}
    return [
        Occurrence._make([*names[place], [row.measure for row in group]])
        for place, group in groupby(rows, lambda row: (row.song_id, row.channel))
    ]


_PATTERNS_AND_BAGS: tuple[Any, ...] = (
    (schema.patterns, schema.pattern_counts, partial(_cells_with, cells.c.pattern_id)),
    (schema.bags, schema.bag_counts, partial(_cells_with, cells.c.bag_id)),
)
_PROGRESSIONS = ((schema.progression_reuse, schema.progression_counts, _progression_starts),)

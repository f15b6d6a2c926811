"""Where a pattern, a bag, a groove or a bass progression occurs."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Column, Connection, Table, select

from corpus.analysis.examples import groove_in, stored_score
from corpus.analysis.patterns import chosen_families
from corpus.errors import CorpusError, choice
from corpus.index import postings as p
from corpus.index.grooves import GROOVE_TEXT, find_grooves, groove_score
from corpus.index.runner import read_current
from corpus.score.model import BASS, ROLES
from corpus.store import schema
from corpus.store.bulk import chunks, rows_where_in
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.schema import cells, channels, songs
from corpus.store.tallies import PHRASE_MEASURES
from corpus.tokenizer.model import ABSENT

_PROGRESSION = re.compile(rf"0( ([0-9]|1[01])){{{PHRASE_MEASURES - 1}}}")
_SONGS_DECODED_AT_ONCE = 64

type _Cell = tuple[int, int, int]  # song, channel and measure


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


class _Kind(NamedTuple):
    counts: Table
    text: Callable[[Connection, int, int], str]  # of a key, given a song that has it
    find: Callable[[Connection, int, list[int]], Iterable[_Cell]]  # in order, in these songs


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
    """Find a pattern, a bag or a groove, given as an id or as IR text, in any key.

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
    kinds = [_PROGRESSIONS] if is_progression else _KINDS
    roles = [ROLES.index(each) for each in ([choice("role", role, ROLES)] if role else ROLES)]
    with read_current(database) as connection:
        for counts, text_of, find in kinds:
            if row := connection.execute(select(counts).filter_by(id=key)).first():
                families = chosen_families(connection, song_filter)
                postings = p.of_known_songs(p.unpack([row.postings], np.zeros(1, int)), families)
                postings = postings[np.isin(p.roles_of(postings), roles)]
                song_ids = np.unique(p.songs_of(postings))
                oldest = np.sort(np.unique(families[song_ids], return_index=True)[1])
                listed = (song_ids[oldest] if one_per_family else song_ids)[offset:][
                    :limit
                ].tolist()
                found = _named(connection, find(connection, key, listed), listed)
                return Occurrences(
                    key,
                    text_of(connection, key, row.first_song_id),
                    cell_count=int(p.cells_of(postings).sum()),
                    song_count=len(song_ids),
                    family_count=len(oldest),
                    found=[each for each in found if role in (None, each.role)],
                )
        if is_id:  # its text outlasts its last song
            stored = (_text_in(view, connection, key) for view in (schema.patterns, schema.bags))
            text = next(filter(None, stored), "")
    if not text:
        raise _unknown(str(pattern).strip())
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
    if GROOVE_TEXT.fullmatch(ir):
        ids = find_grooves(groove_score(ir)).ids
        if not len(ids):
            raise CorpusError("a groove has hits on two pieces or more")
        return int(ids[0])

    from corpus.tokenizer.hashing import ir_id
    from corpus.tokenizer.text import parse_ir

    if not ir:
        raise CorpusError("give a pattern's id or its text, such as 's_0 t_0.00'")
    return int(ir_id(parse_ir(ir)))


def _text_in(view: Table, connection: Connection, key: int, _: int = 0) -> str:
    return connection.scalar(select(view.c.ir).where(view.c[0] == key)) or ""


def _cells_with(
    column: Column[int], connection: Connection, key: int, song_ids: list[int]
) -> list[_Cell]:
    query = select(*cells.c["song_id", "channel", "measure"]).where(column == key)
    return sorted(map(tuple, rows_where_in(connection, query, cells.c.song_id, song_ids)))


def _groove_cells(connection: Connection, key: int, song_ids: list[int]) -> Iterator[_Cell]:
    for song_id in song_ids:
        found = find_grooves(stored_score(connection, song_id))
        yield from ((song_id, 0, measure) for measure in found.measures[found.ids == key].tolist())


def _progression_starts(connection: Connection, key: int, song_ids: list[int]) -> Iterator[_Cell]:
    from corpus.index.song_data import load_songs
    from corpus.index.uses import bass_roots

    for chunk in chunks(song_ids, _SONGS_DECODED_AT_ONCE):
        for song in load_songs(connection, chunk):
            roots, channel = bass_roots(song).tolist(), song.score.roles.tolist().index(BASS)
            phrases = zip(*(roots[start:] for start in range(PHRASE_MEASURES)), strict=False)
            for measure, phrase in enumerate(phrases):
                if ABSENT not in phrase and _progression_id(r - phrase[0] for r in phrase) == key:
                    yield song.id, channel, measure


def _named(connection: Connection, found: Iterable[_Cell], song_ids: list[int]) -> list[Occurrence]:
    query = select(*songs.c["id", "artist", "title"], *channels.c["channel", "role"])
    query = query.where(channels.c.song_id == songs.c.id)
    names = {(r.id, r.channel): r for r in rows_where_in(connection, query, songs.c.id, song_ids)}
    return [
        Occurrence._make([*names[place], [measure for *_, measure in group]])
        for place, group in groupby(found, lambda cell: cell[:2])
    ]


def _of_cells(counts: Table, view: Table, column: Column[int]) -> _Kind:
    return _Kind(counts, partial(_text_in, view), partial(_cells_with, column))


_PROGRESSIONS = _Kind(
    schema.progression_counts, partial(_text_in, schema.progression_reuse), _progression_starts
)
_KINDS = [
    _of_cells(schema.pattern_counts, schema.patterns, cells.c.pattern_id),
    _of_cells(schema.bag_counts, schema.bags, cells.c.bag_id),
    _Kind(schema.groove_counts, groove_in, _groove_cells),
    _PROGRESSIONS,
]

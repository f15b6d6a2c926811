"""Statistics of repetition within songs: sums of their tallies.

A row's `basis` is "cells" if it describes the music, and "encoding" if it describes `refs`.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, func, select

from corpus.arrays import Longs
from corpus.index.runner import read_current
from corpus.score.model import BASS, DRUMS, ROLES
from corpus.store import tallies as t
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows
from corpus.store.schema import song_tallies, songs
from corpus.tokenizer.model import KINDS

Row = tuple[Any, ...]

_BY_ROLE = ("cell_count", "share", *(f"{role}_share" for role in ROLES))
_PITCHED = [(place, role) for place, role in enumerate(ROLES) if place != DRUMS]
# What no drum cell has, by basis.
NO_DRUMS = {
    "cells": ("double", "transpose", "harmony", "diagonal"),
    "encoding": ("double", "transpose", "pattern", "harmony"),
}
_SIZES = t.CELLS.row(t.ALL)


def add_up(connection: Connection, song_filter: SongFilter, *tallies: t.Tally) -> list[Longs]:
    """Each tally's sum over the filter's songs. The index must be current."""
    names = [name for tally in tallies for name in tally.columns]
    sums = iter(sum_columns(connection, song_filter, song_tallies, names))
    return [np.fromiter(sums, np.int64, prod(shape)).reshape(shape) for _, shape in tallies]


def sum_columns(
    connection: Connection, song_filter: SongFilter, table: Table, names: list[str]
) -> list[int]:
    query = select(*(func.sum(table.c[name]) for name in names))
    if song_filter:
        query = query.where(table.c.song_id == songs.c.id, song_filter.condition())
    return [total or 0 for total in connection.execute(query).one()]


def share(part: float | np.integer, whole: float | np.integer) -> float | None:
    return round(float(part / whole), 6) if whole else None


def coverage(database: Database, song_filter: SongFilter) -> Rows:
    related, covered = _sums(database, song_filter, t.CELLS, t.COVERED_CELLS)
    bases = (("cells", t.RELATIONS[: t.ANY + 1], related), ("encoding", t.COVERS, covered))
    rows = [
        (basis, kind, *_by_role(counts[place], related[t.ALL], kind in NO_DRUMS[basis]))
        for basis, kinds, counts in bases
        for place, kind in enumerate(kinds)
    ]
    return Rows(("basis", "kind", *_BY_ROLE), rows)


def questions(database: Database, song_filter: SongFilter) -> Rows:
    relations = (t.DIAGONAL, t.PARTIAL)
    sizes, *sums = _sums(database, song_filter, _SIZES, *map(t.CELLS.row, relations))
    rows = [
        (t.RELATIONS[r], *_by_role(each, sizes, t.RELATIONS[r] in NO_DRUMS["cells"]))
        for r, each in zip(relations, sums, strict=True)
    ]
    return Rows(("kind", *_BY_ROLE), rows)


def distances(database: Database, song_filter: SongFilter) -> Rows:
    return _spans(*_sums(database, song_filter, t.DISTANCES, t.REFERENCE_DISTANCES))


def lengths(database: Database, song_filter: SongFilter) -> Rows:
    return _spans(*_sums(database, song_filter, t.LENGTHS, t.REFERENCE_LENGTHS))


def doublings(database: Database, song_filter: SongFilter) -> Rows:
    octaves = _open_ended(t.LOWEST_OCTAVE, t.HIGHEST_OCTAVE)
    counts, sizes = _sums(database, song_filter, t.DOUBLED_OCTAVES, _SIZES)
    rows = _of_roles(counts, sizes, dict(enumerate(octaves)))
    return Rows(("role", "octaves", "cell_count", "share"), rows)


def pairings(database: Database, song_filter: SongFilter) -> Rows:
    counts, sizes = _sums(database, song_filter, t.DOUBLED_ROLES, _SIZES)
    rows = _of_roles(counts, sizes, dict(_PITCHED))
    return Rows(("role", "source_role", "cell_count", "share"), rows)


def transpositions(database: Database, song_filter: SongFilter) -> Rows:
    (counts,) = _sums(database, song_filter, t.INTERVALS)
    rows = _histogram(_open_ended(-t.WIDEST_INTERVAL, t.WIDEST_INTERVAL), counts)
    del rows[t.WIDEST_INTERVAL]  # the unison
    return Rows(("semitones", "count", "share"), rows)


def references(database: Database, song_filter: SongFilter) -> Rows:
    (counts,) = _sums(database, song_filter, t.REFERENCES)
    return Rows(("kind", "count", "share"), _histogram(KINDS, counts))


def _sums(database: Database, song_filter: SongFilter, *tallies: t.Tally) -> list[Longs]:
    with read_current(database) as connection:
        return add_up(connection, song_filter, *tallies)


def _by_role(counts: Longs, sizes: Longs, is_pitched: bool) -> Row:
    """A share is of the cells that could have it."""
    sizes = sizes * [not (is_pitched and role == DRUMS) for role in range(len(ROLES))]
    return (
        int(counts.sum()),
        share(counts.sum(), sizes.sum()),
        *map(share, counts, sizes, strict=True),
    )


def _of_roles(counts: Longs, sizes: Longs, labels: Mapping[int, object]) -> list[Row]:
    return [
        (role, label, int(counts[place, column]), share(counts[place, column], sizes[place]))
        for place, role in _PITCHED
        if place != BASS  # no channel is below it
        for column, label in labels.items()
    ]


def _spans(musical: Longs, encoded: Longs) -> Rows:
    rows = [
        (basis, *row)
        for basis, counts in (("cells", musical), ("encoding", encoded))
        for row in _histogram(t.SPANS, counts)
    ]
    return Rows(("basis", "measures", "count", "share"), rows)


def _histogram(labels: Sequence[object], counts: Longs) -> list[Row]:
    pairs = zip(labels, counts.tolist(), strict=True)
    return [(label, count, share(count, counts.sum())) for label, count in pairs]


def _open_ended(lowest: int, highest: int) -> list[int | str]:
    return [f"up to {lowest}", *range(lowest + 1, highest), f"{highest} or more"]

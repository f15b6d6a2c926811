"""Statistics of the corpus as a collection: its songs, files and splits."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import Connection, func, select

from corpus.analysis.repetition import add_up, share
from corpus.index.resplit import CROSSING
from corpus.index.reuse import FAMILY
from corpus.index.runner import read_current
from corpus.store import schema
from corpus.store import tallies as t
from corpus.store.database import Database
from corpus.store.filters import SongFilter
from corpus.store.query import Rows
from corpus.store.schema import REPAIRED, SPLITS, songs

_SIZES = {
    "channels": songs.c.channel_count,
    "measures": songs.c.measure_count,
    "cells": songs.c.cell_count,
    "notes": songs.c.note_count,
    "token ids": songs.c.token_count,
}


def overview(database: Database, song_filter: SongFilter) -> Rows:
    totals = {"songs": func.count(), "families": func.count(FAMILY.distinct())}
    sums = {name: func.coalesce(func.sum(column), 0) for name, column in _SIZES.items()}
    tallies = (t.CELLS.row(t.REPEAT), t.CELLS.row(t.ANY), t.COVERED_CELLS.row(t.ANY_COVER))
    with read_current(database) as connection:
        query = select(*totals.values(), *sums.values()).where(song_filter.condition())
        figures: dict[str, Any] = dict(
            zip(totals | sums, connection.execute(query).one(), strict=True)
        )
        repeated, related, covered = (
            int(s.sum()) for s in add_up(connection, song_filter, *tallies)
        )
        figures |= {
            "ids per note": share(figures["token ids"], figures["notes"]),
            "share of cells that repeat exactly": share(repeated, figures["cells"]),
            "share of cells that repeat in any way": share(related, figures["cells"]),
            "share of cells under the encoding's references": share(covered, figures["cells"]),
            **({} if song_filter else _distinct_counts(connection)),
        }
    return Rows(("statistic", "value"), figures.items())


def _distinct_counts(connection: Connection) -> dict[str, int | None]:
    figures = {}
    for table in schema.reuse_counts:
        name, count = table.name.replace("_counts", "s"), select(func.count()).select_from(table)
        figures[f"distinct {name}"] = connection.scalar(count)
        figures[f"{name} in several families"] = connection.scalar(count.where(schema.IS_REUSED))
    return figures


def files(database: Database, song_filter: SongFilter) -> Rows:
    """Each status, followed by its reasons. A file may have had several repairs."""
    groups = schema.files.c.status, schema.files.c.reason
    query = select(*groups, func.count()).group_by(*groups)
    if song_filter:
        query = query.where(
            schema.files.c.song_id.in_(select(songs.c.id).where(song_filter.condition()))
        )
    statuses: Counter[str] = Counter()
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    with database.read() as connection:
        for status, reason, count in sorted(connection.execute(query), key=str):
            statuses[status] += count
            for each in reason.split("; ") if status == REPAIRED else filter(None, [reason]):
                reasons[status][each] += count
    rows = [
        (status, reason, count, share(count, statuses.total()))
        for status, total in statuses.most_common()
        for reason, count in [(None, total), *reasons[status].most_common()]
    ]
    return Rows(("status", "reason", "file_count", "share"), rows)


def splits(database: Database, song_filter: SongFilter) -> Rows:
    sums = [func.sum(column) for column in songs.c["measure_count", "token_count"]]
    query = select(songs.c.split, func.count(), func.count(FAMILY.distinct()), *sums)
    with read_current(database) as connection:
        found = connection.execute(query.where(song_filter.condition()).group_by(songs.c.split))
        sizes = {split: figures for split, *figures in found}
    total = sum(figures[0] for figures in sizes.values())
    rows = []
    for split in SPLITS:
        count, families, measures, ids = sizes.get(split, (0, 0, 0, 0))
        means = share(count, families), share(measures, count)
        rows.append((split, count, share(count, total), families, *means, ids))
    names = ("song_count", "share", "family_count", "songs_per_family", "measures_per_song")
    return Rows(("split", *names, "token_count"), rows)


def crossings(database: Database, song_filter: SongFilter) -> Rows:
    """A filter chooses the families that have such a song."""
    chosen = select(songs.c.family_id).where(song_filter.condition())
    counts = [func.count().filter(songs.c.split == split).label(split) for split in SPLITS]
    query = (
        CROSSING.add_columns(*counts, func.min(songs.c.path).label("path"))
        .where(songs.c.family_id.in_(chosen.correlate(None)))
        .order_by(songs.c.family_id)
    )
    with read_current(database) as connection:
        return Rows(query.selected_columns.keys(), connection.execute(query).all())

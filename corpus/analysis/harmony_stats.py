"""Statistics of chords, keys and sections. docs/statistics.md defines every figure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Integer, and_, cast, func, select

from corpus.analysis.chord_batches import chord_batches
from corpus.analysis.patterns import chosen_families
from corpus.analysis.repetition import share, sum_columns
from corpus.arrays import Bytes, Longs
from corpus.harmony.model import MODES, NO_CHORD, OCTAVE, QUALITIES, numeral
from corpus.index.reuse import FAMILY
from corpus.index.runner import read_current
from corpus.index.triads import REST, changes, in_keys, triad_numeral, triads
from corpus.store import forms as f
from corpus.store.chords import KEY, QUALITY, ROOT
from corpus.store.database import Database
from corpus.store.filters import MODULATIONS, SongFilter
from corpus.store.query import Rows
from corpus.store.schema import keys, song_forms, songs
from corpus.store.schema import sections as section_rows

LISTED = 30  # of the chords and transitions in each mode, and of the forms
_PLACES = [f"{start}% to {start + 10}%" for start in range(0, 100, 10)]


def chords(database: Database, song_filter: SongFilter) -> Rows:
    shape = (len(MODES), OCTAVE, NO_CHORD + 1, OCTAVE)
    counts = np.zeros(shape, np.int64)
    for rows in _scan(database, song_filter):
        codes = (rows[:, KEY].astype(np.uint16) * shape[2] + rows[:, QUALITY]) * OCTAVE + rows[
            :, ROOT
        ]
        counts += np.bincount(codes[changes(codes)], minlength=counts.size).reshape(shape)
    by_degree = np.sum([np.roll(counts[:, tonic], -tonic, -1) for tonic in range(OCTAVE)], axis=0)
    listed = [
        (mode, numeral(degree, QUALITIES[quality]), *figures)
        for mode, table in zip(MODES, by_degree[:, :NO_CHORD], strict=True)
        for quality, degree, *figures in _commonest(table)
    ]
    return Rows(("mode", "numeral", "count", "share"), listed)


def transitions(database: Database, song_filter: SongFilter) -> Rows:
    shape = (len(MODES), REST + 1, REST + 1)
    counts = np.zeros(shape, np.int64)
    for rows in _scan(database, song_filter):
        local_keys = np.ascontiguousarray(rows[:, KEY])
        degrees = in_keys(triads(rows), local_keys)
        pairs = ((local_keys // OCTAVE).astype(np.uint16) * shape[1] + degrees)[:-1] * shape[2]
        pairs += np.where(local_keys[1:] == local_keys[:-1], degrees[1:], REST)
        counts += np.bincount(pairs, minlength=counts.size).reshape(shape)
    moves = counts[:, :REST, :REST] * ~np.eye(REST, dtype=bool)
    listed = [
        (mode, triad_numeral(a), triad_numeral(b), count, part, share(count, table[a].sum()))
        for mode, table in zip(MODES, moves, strict=True)
        for a, b, count, part in _commonest(table)
    ]
    return Rows(("mode", "numeral", "next", "count", "share", "numeral_share"), listed)


def modulations(database: Database, song_filter: SongFilter) -> Rows:
    begins = and_(
        section_rows.c.song_id == keys.c.song_id, section_rows.c.measure == keys.c.measure
    )
    section = select(func.coalesce(section_rows.c.name, "unnamed")).where(begins).scalar_subquery()
    query = MODULATIONS.with_only_columns(
        *MODULATIONS.selected_columns["semitones", "earlier_mode", "mode"],
        cast(keys.c.measure, Integer) * len(_PLACES) // songs.c.measure_count,
        section,
    ).where(songs.c.id == keys.c.song_id, song_filter.condition())
    with read_current(database) as connection:
        found = connection.execute(query).all()
    steps, places = Counter(row[0] for row in found), Counter(row[3] for row in found)
    aspects: dict[str, Sequence[tuple[object, int]]] = {
        "interval": [(semitones, steps[semitones]) for semitones in range(-5, 7)],
        "modes": Counter(sorted(f"{row[1]} to {row[2]}" for row in found)).most_common(),
        "place": [(label, places[tenth]) for tenth, label in enumerate(_PLACES)],
        "section": Counter(sorted(row[4] or "inside a section" for row in found)).most_common(),
    }
    rows = [
        (aspect, value, count, share(count, len(found)))
        for aspect, counts in aspects.items()
        for value, count in counts
    ]
    return Rows(("aspect", "value", "count", "share"), rows)


def forms(database: Database, song_filter: SongFilter) -> Rows:
    form, families = song_forms.c.form, func.count(FAMILY.distinct())
    query = (
        select(form, families, func.count(), func.min(songs.c.id))
        .where(song_forms.c.song_id == songs.c.id, form.is_not(None), song_filter.condition())
        .group_by(form)
        .order_by(families.desc(), func.count().desc(), form)
    )
    with read_current(database) as connection:
        total = connection.scalar(select(families).where(song_filter.condition())) or 0
        found = connection.execute(query.limit(LISTED)).all()
    rows = [(text, count, share(count, total), *rest) for text, count, *rest in found]
    return Rows(("form", "family_count", "share", "song_count", "first_song_id"), rows)


def sections(database: Database, song_filter: SongFilter) -> Rows:
    sums = _totals(database, song_filter, f.SECTION_COLUMNS).reshape(len(f.NAMES), -1).tolist()
    total = sum(row[0] for row in sums)
    rows = [
        (
            *(name or "unnamed", count, share(count, total), share(measures, count)),
            *(share(returns, count), share(repeats, cells)),
        )
        for name, (count, returns, measures, cells, repeats) in zip(f.NAMES, sums, strict=True)
    ]
    return Rows(("name", "count", "share", "mean_measures", "return_share", "repeat_share"), rows)


def harmonic_rhythm(database: Database, song_filter: SongFilter) -> Rows:
    sums = _totals(database, song_filter, f.LENGTH_COLUMNS).reshape(len(f.LENGTHS), -1)
    rows = [
        (length, on + off, share(on + off, sums.sum()), share(on, on + off))
        for length, (on, off) in zip(f.LENGTHS, sums.tolist(), strict=True)
    ]
    return Rows(("measures", "count", "share", "barline_share"), rows)


def _scan(database: Database, song_filter: SongFilter) -> Iterator[Bytes]:
    with read_current(database) as connection:
        song_ids = np.flatnonzero(chosen_families(connection, song_filter) >= 0).tolist()
    return (batch.chords for batch in chord_batches(database, song_ids))


def _commonest(counts: Longs) -> Iterator[tuple[Any, ...]]:
    """The row, column, count and share of each."""
    for place in np.argsort(-counts, axis=None, kind="stable")[:LISTED].tolist():
        if count := int(counts.flat[place]):
            yield *divmod(place, counts.shape[1]), count, share(count, counts.sum())


def _totals(database: Database, song_filter: SongFilter, names: list[str]) -> Longs:
    with read_current(database) as connection:
        return np.array(sum_columns(connection, song_filter, song_forms, names))

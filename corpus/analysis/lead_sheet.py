"""A song's sections, chords and keys, bar by bar."""

from bisect import bisect_right
from typing import Any, NamedTuple

from sqlalchemy import Table, select

from corpus.analysis.spelling import chord_name
from corpus.harmony.model import Analysis, Chord, Key, Section
from corpus.store import schema
from corpus.store.database import Database

_ROUNDING = 1e-6  # times are in quarter notes, of which a step is no exact fraction


class Symbol(NamedTuple):
    name: str
    numeral: str


class Bar(NamedTuple):
    measure: int
    key: Key | None  # if one begins here
    chords: list[Symbol]  # all that sound in it
    is_held: bool  # whether the first of them began in an earlier bar


class Part(NamedTuple):
    section: Section
    bars: list[Bar]


def load_analysis(database: Database, song_id: int) -> Analysis:
    """It has no chords, keys or sections until the song is indexed."""
    with database.read() as connection:

        def rows(table: Table, *fields: str) -> list[Any]:
            query = select(*table.c[fields]).where(table.c.song_id == song_id)
            return sorted(connection.execute(query))

        return Analysis(
            tuple(map(Chord._make, rows(schema.chords, *Chord._fields))),
            tuple(map(Key._make, rows(schema.keys, *Key._fields))),
            tuple(map(Section._make, rows(schema.sections, *Section._fields))),
            tuple(start for (start,) in rows(schema.measures, "start")),
        )


def lead_sheet(analysis: Analysis) -> list[Part]:
    starts, changes = analysis.measure_starts, [key.measure for key in analysis.keys]
    keys = dict(zip(changes, analysis.keys, strict=True))
    bars = [Bar(measure, keys.get(measure), [], False) for measure in range(len(starts))]
    for chord in analysis.chords:
        first = bisect_right(starts, chord.start + _ROUNDING) - 1
        key = analysis.keys[bisect_right(changes, first) - 1]
        name = chord_name(chord.root, chord.quality, chord.bass, key.tonic, key.mode)
        for measure in range(first, bisect_right(starts, chord.start + chord.length - _ROUNDING)):
            bars[measure].chords.append(Symbol(name, chord.numeral))
            if measure > first:
                bars[measure] = bars[measure]._replace(is_held=True)
    return [
        Part(each, bars[each.measure : each.measure + each.length]) for each in analysis.sections
    ]

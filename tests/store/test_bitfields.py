from contextlib import closing

import numpy as np

from corpus.limits import MAX_CHANNELS, MAX_MEASURES
from corpus.midi.model import MAX_DENOMINATOR
from corpus.score.model import (
    MAX_MEASURE_STEPS,
    MAX_NUMERATOR,
    PITCH_COUNT,
)
from corpus.store import schema
from corpus.store.bulk import append
from corpus.store.migrate import open_database
from corpus.tokenizer.model import ABSENT, KINDS
from corpus.tokenizer.vocabulary import MAX_LENGTH

TOP = PITCH_COUNT - 1


def read_back(database, table, view, fields, rows):
    columns = dict.fromkeys(table.c.keys(), np.arange(len(rows)))
    with closing(open_database(database, create=True)) as opened, opened.write() as connection:
        append(connection, table, columns | {"fields": fields.pack(np.array(rows).T)})
        return connection.execute(view.select().order_by(view.c.song_id)).all()


def test_measures_keep_their_extreme_values(database):
    rows = [(ABSENT, 1, MAX_DENOMINATOR, 1), (TOP, MAX_NUMERATOR, 1, MAX_MEASURE_STEPS)]
    found = read_back(
        database, schema.packed_measures, schema.measures, schema.MEASURE_FIELDS, rows
    )
    assert [(row.bass_pitch, row.meter, round(24 * row.length)) for row in found] == [
        (None, "1/64", 1),
        (TOP, "255/1", MAX_MEASURE_STEPS),
    ]


def test_references_keep_their_extreme_values(database):
    channel, measure = MAX_CHANNELS - 1, MAX_MEASURES - 1
    rows = [
        (0, ABSENT, ABSENT, ABSENT, 1, -TOP, 0),
        (len(KINDS) - 1, channel, TOP, channel, MAX_LENGTH, TOP, measure),
    ]
    found = read_back(database, schema.packed_refs, schema.refs, schema.REF_FIELDS, rows)
    assert [row[2:] for row in found] == [
        ("measure", None, None, 0, None, 0, 1, -TOP),
        ("harmony", channel, TOP, 1, channel, measure, MAX_LENGTH, TOP),
    ]

from contextlib import closing

import numpy as np
import pytest
from alembic import command
from sqlalchemy import BigInteger, literal, select

from corpus.limits import MAX_CHANNELS, MAX_MEASURES
from corpus.midi.model import MAX_DENOMINATOR
from corpus.score.model import (
    MAX_MEASURE_STEPS,
    MAX_NUMERATOR,
    PITCH_COUNT,
)
from corpus.store import schema
from corpus.store.bitfields import BitFields
from corpus.store.bulk import append
from corpus.store.database import Database
from corpus.store.migrate import alembic_config, open_database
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


def test_a_migrated_database_names_every_kind_of_reference(database):
    with Database(database).write() as connection:
        command.upgrade(alembic_config(connection), "head")
    rows = [(kind, 0, ABSENT, 0, 1, 0, 0) for kind in range(len(KINDS))]
    found = read_back(database, schema.packed_refs, schema.refs, schema.REF_FIELDS, rows)
    assert tuple(row.kind for row in found) == KINDS


def test_later_kinds_of_reference_leave_the_other_fields_alone(database):
    with Database(database).read() as connection:
        for kind in (7, 8, 31):
            row = (kind, 2, ABSENT, 3, 4, -5, MAX_MEASURES - 1)
            code = literal(int(schema.REF_FIELDS.pack(np.array([row]).T)[0]), BigInteger)
            assert connection.execute(select(*schema.REF_FIELDS.unpack(code).values())).one() == row


def test_widening_keeps_the_codes_of_stored_rows():
    fields, columns = BitFields(low=(2, 0), high=(3, -1)), np.array([[3, 0], [6, -1]])
    assert fields.pack(columns).tolist() == [31, 0]
    fields.widen(low=1)
    assert fields.pack(columns).tolist() == [31, 0]
    assert fields.pack(np.array([[4], [-1]])).tolist() == [32]
    with pytest.raises(ValueError, match="room for 63 bits"):
        fields.widen(high=58)


@pytest.mark.parametrize("value", [-2, 7, 2**31 - 1])
def test_a_value_that_does_not_fit_is_refused(value):
    with pytest.raises(ValueError, match=f"high holds -1 to 6, and not {value}"):
        BitFields(low=(2, 0), high=(3, -1)).pack(np.array([[0, 0], [6, value]], np.int32))

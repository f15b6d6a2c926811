"""A song's chords as two blobs, which Python scans quickly and SQL can still unpack.

`chords` has four bytes for each: root, quality, bass, and the tonic plus 12 in a minor key.
`starts` has four for each too, with seven bits in each byte, as SQLite reads bytes only as text.
A chord ends where the next begins, so rests and the song's end have the quality NO_CHORD.
"""

from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Double, Integer, Select, Table, case, cast, func, select, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from corpus.arrays import Bytes, Longs
from corpus.harmony.model import NO_CHORD, OCTAVE, QUALITIES, numeral
from corpus.score.model import STEPS_PER_QUARTER

WIDTH = 4
ROOT, QUALITY, BASS, KEY = range(WIDTH)
_WEIGHTS = 128 ** np.arange(WIDTH)


def pack_chords(rows: Longs) -> bytes:
    return rows.astype(np.uint8).tobytes()


def unpack_chords(blob: bytes) -> Bytes:
    return np.frombuffer(blob, np.uint8).reshape(-1, WIDTH)


def pack_starts(steps: Longs) -> bytes:
    return pack_chords(steps[:, None] // _WEIGHTS % 128)


def unpack_starts(blob: bytes) -> Longs:
    return unpack_chords(blob) @ _WEIGHTS


class _Byte(FunctionElement[int]):
    """Of a blob, at an offset."""

    type = Integer()
    inherit_cache = True


class _Below(FunctionElement[Any]):
    """A table of the numbers from 0 up to a count. Its column and its alias must be "key"."""

    inherit_cache = True


_SPELLINGS = {
    (_Byte, "sqlite"): "coalesce(unicode(substr({}, {} + 1, 1)), 0)",
    (_Byte, "postgresql"): "get_byte({}, {})",
    (_Below, "sqlite"): (
        "json_each('[' || substr(replace(hex(zeroblob({})), '00', ',0'), 2) || ']')"
    ),
    (_Below, "postgresql"): "generate_series(0, {} - 1)",
}


@compiles(_Byte)
@compiles(_Below)
def _spell(call: _Byte | _Below, compiler: SQLCompiler, **options: Any) -> str:
    arguments = (compiler.process(each, **options) for each in call.clauses)
    return _SPELLINGS[type(call), compiler.dialect.name].format(*arguments)


def chord_rows(packed: Table) -> Select[*tuple[Any, ...]]:
    """The query behind the view `chords`."""
    count = func.length(packed.c.chords, type_=Integer) // WIDTH - 1
    places = _Below(count).table_valued("key", name="key")
    offset = cast(places.c.key, Integer) * WIDTH
    root, quality, bass, key = (_Byte(packed.c.chords, offset + field) for field in range(WIDTH))

    def steps(first: int) -> ColumnElement[int]:
        parts = [_Byte(packed.c.starts, offset + (first + n)) * 128**n for n in range(WIDTH)]
        total: ColumnElement[int] = sum(parts[1:], parts[0])
        return total

    degree = (root + 2 * OCTAVE - key) % OCTAVE
    numerals = {
        place: case({step: numeral(step, name) for step in range(OCTAVE)}, value=degree)
        for place, name in enumerate(QUALITIES)
    }
    query = select(
        packed.c.song_id,
        (cast(steps(0), Double) / STEPS_PER_QUARTER).label("start"),
        (cast(steps(WIDTH) - steps(0), Double) / STEPS_PER_QUARTER).label("length"),
        root.label("root"),
        case(dict(enumerate(QUALITIES)), value=quality).label("quality"),
        bass.label("bass"),
        case(numerals, value=quality).label("numeral"),
    )
    return query.select_from(packed.join(places, true())).where(quality != NO_CHORD)

"""Several small integers in one column. SQLite's cost per row is mostly a cost per column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Integer, cast

from corpus.arrays import Ints, Longs


class BitFields:
    """Each field is given as its number of bits and its lowest value, from the lowest bits up."""

    def __init__(self, **fields: tuple[int, int]) -> None:
        self._fields, shift = {}, 0
        for name, (bits, lowest) in fields.items():
            self._fields[name] = shift, bits, lowest
            shift += bits

    def pack(self, columns: Sequence[Ints]) -> Longs:
        codes = np.zeros(len(columns[0]), np.int64)
        for column, (shift, _, lowest) in zip(columns, self._fields.values(), strict=True):
            codes |= column.astype(np.int64) - lowest << shift
        return codes

    def unpack(self, code: ColumnElement[Any]) -> dict[str, ColumnElement[int]]:
        return {
            name: cast(code.bitwise_rshift(shift).bitwise_and(2**bits - 1), Integer) + lowest
            for name, (shift, bits, lowest) in self._fields.items()
        }

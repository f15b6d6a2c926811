"""Several small integers in one column. SQLite's cost per row is mostly a cost per column."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Integer, cast, literal

from corpus.arrays import Ints, Longs

_ROOM = 63  # the bits of a column below its sign


class _Piece(NamedTuple):
    """Some of a field's bits."""

    shift: int  # in the column
    bits: int
    offset: int  # in the field


class BitFields:
    """Each field is given as its number of bits and its lowest value, from the lowest bits up."""

    def __init__(self, **fields: tuple[int, int]) -> None:
        self._lowest = {name: lowest for name, (_, lowest) in fields.items()}
        self._pieces: dict[str, list[_Piece]] = {name: [] for name in fields}
        self._used = 0
        self.widen(**{name: bits for name, (bits, _) in fields.items()})

    def widen(self, **more_bits: int) -> None:
        """Give fields higher bits, above all that are in use, so that stored rows read the same."""
        if self._used + sum(more_bits.values()) > _ROOM:
            raise ValueError(f"a column has room for {_ROOM} bits")
        for name, bits in more_bits.items():
            self._pieces[name].append(_Piece(self._used, bits, self._width(name)))
            self._used += bits

    def pack(self, columns: Sequence[Ints]) -> Longs:
        """From a column for each field. Refuses a value that does not fit."""
        codes = np.zeros(len(columns[0]), np.int64)
        for column, (name, lowest) in zip(columns, self._lowest.items(), strict=True):
            values, width = column.astype(np.int64) - lowest, self._width(name)
            if len(misfits := column[values >> width != 0]):
                highest = lowest + 2**width - 1
                raise ValueError(f"{name} holds {lowest} to {highest}, and not {misfits[0]}")
            for shift, bits, offset in self._pieces[name]:
                codes |= (values >> offset & 2**bits - 1) << shift
        return codes

    def unpack(self, code: ColumnElement[Any]) -> dict[str, ColumnElement[int]]:
        return {
            name: reduce(add, (_read(code, piece) for piece in self._pieces[name])) + lowest
            for name, lowest in self._lowest.items()
        }

    def _width(self, name: str) -> int:
        return sum(piece.bits for piece in self._pieces[name])


def _read(code: ColumnElement[Any], piece: _Piece) -> ColumnElement[int]:
    mask = 2**piece.bits - 1 << piece.offset
    shift = literal(piece.shift - piece.offset, Integer)  # PostgreSQL cannot shift by a bigint
    return cast(code.bitwise_rshift(shift).bitwise_and(mask), Integer)

"""Arrays into SQLite, with no Python object for each value. Importing this module loads Numba."""

import sqlite3
from collections.abc import Iterable
from ctypes import CDLL, byref, c_char_p, c_void_p, cast
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types

from corpus.arrays import Bools, Longs, Strings
from corpus.kernel import lean_kernel
from corpus.store.sqlite_library import library


def _function(name: str, *arguments: Any) -> Any:
    """One of SQLite's functions that take a statement, for kernels to call."""
    if sqlite := library():
        add_symbol(f"corpus_{name}", cast(sqlite[name], c_void_p).value)
    return types.ExternalFunction(f"corpus_{name}", types.intc(types.intp, *arguments))


_STRING = types.intc, types.intp, types.intc, types.intp
_bind_integer = _function("sqlite3_bind_int64", types.intc, types.int64)
_bind_text = _function("sqlite3_bind_text", *_STRING)
_bind_blob = _function("sqlite3_bind_blob", *_STRING)
_step, _reset = _function("sqlite3_step"), _function("sqlite3_reset")
_DONE = sqlite3.SQLITE_DONE
_STATIC = 0  # tells SQLite not to copy a string, since it outlives the statement
_NO_STRINGS = Strings(np.zeros(0, np.uint8), np.zeros(1, np.int64))


def execute_many(
    sqlite: CDLL,
    connection: sqlite3.Connection,
    sql: str,
    blocks: Iterable[Longs],
    strings: Strings | None,
    is_string: Bools,
) -> None:
    """Run a statement with each row of the blocks. Where `is_string`, values number the strings."""
    strings = _NO_STRINGS if strings is None else strings
    data, bounds = np.ascontiguousarray(strings.data), strings.starts.astype(np.int64)
    if bounds[0] < 0 or bounds[-1] > len(data) or (np.diff(bounds) < 0).any():
        raise ValueError("strings lie outside their data")
    addresses = data.ctypes.data + bounds
    # The module's connection holds SQLite's right after the header that all objects have.
    handle, statement = c_void_p.from_address(id(connection) + object.__basicsize__), c_void_p()
    try:
        code = sqlite.sqlite3_prepare_v2(handle, sql.encode(), -1, byref(statement), None)
        for rows in blocks:
            code = code or _run(statement.value or 0, rows, is_string, addresses, strings.is_text)
        if code:
            sqlite.sqlite3_errmsg.restype = c_char_p
            is_conflict = code & 0xFF == sqlite3.SQLITE_CONSTRAINT
            error = sqlite3.IntegrityError if is_conflict else sqlite3.OperationalError
            raise error(sqlite.sqlite3_errmsg(handle).decode())
    finally:
        sqlite.sqlite3_finalize(statement)


def warm_up() -> None:
    if library():
        _run(0, np.empty((0, 0), np.int64), np.empty(0, np.bool_), _NO_STRINGS.starts, False)


@lean_kernel
def _run(statement: int, rows: Longs, is_string: Bools, addresses: Longs, is_text: bool) -> int:
    """Returns SQLite's code of the first error, or 0."""
    for row in range(rows.shape[0]):
        for place in range(rows.shape[1]):
            value = rows[row, place]
            if is_string[place]:
                start, size = addresses[value], addresses[value + 1] - addresses[value]
                if is_text:
                    _bind_text(statement, place + 1, start, size, _STATIC)
                else:
                    _bind_blob(statement, place + 1, start, size, _STATIC)
            # A value stays bound, and keys are often those of the row before.
            elif row == 0 or value != rows[row - 1, place]:
                _bind_integer(statement, place + 1, value)
        code: int = _step(statement)
        if code != _DONE:
            return code
        _reset(statement)
    return 0

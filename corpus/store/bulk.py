"""Many rows at once: multi-row VALUES on SQLite, COPY on PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    Select,
    SmallInteger,
    Table,
    bindparam,
)

from corpus.arrays import Strings
from corpus.store.database import driver

Columns = Mapping[str, NDArray[Any] | Strings | Sequence[Any]]

_VALUES_PER_STATEMENT = 640
_STATEMENTS_PER_BLOCK = 32
_VALUES_PER_LOOKUP = 5_000
_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"


def append(connection: Connection, table: Table, columns: Columns, on_conflict: str = "") -> None:
    """Insert parallel columns: arrays, Strings, or lists of plain Python values.

    `on_conflict` is what follows ON CONFLICT, such as "DO NOTHING". Give such rows in key order,
    or concurrent writers can deadlock.
    """
    if not _row_count(columns):
        return
    conflict = f"ON CONFLICT {on_conflict}" if on_conflict else ""
    names = ", ".join(f'"{name}"' for name in columns)
    target = f"{table.name} ({names})"
    if connection.dialect.name == "sqlite":
        _insert_values(driver(connection), target, columns, conflict)
    elif not conflict:
        _copy(connection, target, table, columns)
    elif on_conflict != "DO NOTHING" or not _copy_if_all_new(connection, target, table, columns):
        cursor = driver(connection).cursor()
        cursor.execute(f"CREATE TEMP TABLE incoming AS SELECT {names} FROM {table.name} LIMIT 0")
        _copy(connection, "incoming", table, columns)
        cursor.execute(f"INSERT INTO {target} SELECT * FROM incoming {conflict}")
        cursor.execute("DROP TABLE incoming")


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """Rows with the same keys, turned for `append`."""
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}


def chunks[Item](items: Sequence[Item], size: int = _VALUES_PER_LOOKUP) -> Iterator[Sequence[Item]]:
    """Slices, by default of a size that fits an IN list."""
    return (items[start : start + size] for start in range(0, len(items), size))


def rows_where_in(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    column: ColumnElement[Any],
    values: Sequence[Any],
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The query's rows whose column has one of any number of values."""
    query = query.where(column.in_(bindparam("wanted", expanding=True)))
    for chunk in chunks(values):
        yield from connection.execute(query, {"wanted": chunk}).all()


def _row_count(columns: Columns) -> int:
    return max(map(len, columns.values()), default=0)


def _is_integers(column: object) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind == "i"


def python_rows(columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    lists = (c.tolist() if isinstance(c, np.ndarray | Strings) else c for c in columns)
    return zip(*lists, strict=True)


def _insert_values(connection: Any, target: str, columns: Columns, conflict: str) -> None:
    """Many rows to a statement take a third of the time that one each does."""
    values = [c.tolist() if isinstance(c, Strings) else c for c in columns.values()]
    count, per_statement = _row_count(columns), max(1, _VALUES_PER_STATEMENT // len(values))
    whole = count - count % per_statement
    for rows, size in ((range(whole), per_statement), (range(whole, count), 1)):
        if not rows:
            continue
        # OR FAIL spares SQLite a journal for each statement. A failure ends the transaction anyway.
        slots = ",".join([f"({','.join('?' * len(values))})"] * size)
        sql = f"INSERT OR FAIL INTO {target} VALUES {slots} {conflict}"
        blocks = _blocks(values, rows, size)
        connection.executemany(sql, (row.tolist() for block in blocks for row in block))


def _blocks(columns: Sequence[Any], rows: range, size: int) -> Iterator[NDArray[Any]]:
    """The rows' values, with `size` rows to a line. Even with objects it is quicker than `zip`."""
    kind = np.int64 if all(map(_is_integers, columns)) else object
    step = _STATEMENTS_PER_BLOCK * _VALUES_PER_STATEMENT // len(columns) // size * size
    for part in chunks(rows, step):
        block = np.empty((len(part), len(columns)), kind)
        for place, column in enumerate(columns):
            piece = column[part[0] : part[-1] + 1]
            block[:, place] = piece if isinstance(piece, np.ndarray) else np.fromiter(piece, object)
        yield block.reshape(-1, size * len(columns))


def _copy(connection: Connection, target: str, table: Table, columns: Columns) -> None:
    with driver(connection).cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        if all(map(_is_integers, columns.values())):
            copy.write(_COPY_HEADER + _binary_rows(table, columns) + _COPY_TRAILER)
            return
        copy.set_types([table.c[n].type.compile(connection.dialect).lower() for n in columns])
        for row in python_rows(list(columns.values())):
            copy.write_row(row)


def _copy_if_all_new(connection: Connection, target: str, table: Table, columns: Columns) -> bool:
    """Conflicts are rare, and allowing for them doubles the server's work."""
    from psycopg.errors import UniqueViolation

    try:
        driver(connection).execute("SAVEPOINT copying")
        _copy(connection, target, table, columns)
    except UniqueViolation:
        driver(connection).execute("ROLLBACK TO copying")
        return False
    return True


def _binary_rows(table: Table, columns: Columns) -> bytes:
    """COPY's binary form: a count of fields, then each field's size and big-endian value."""
    fields: list[tuple[int, Any]] = [(2, len(columns))]
    for name, values in columns.items():
        kind = table.c[name].type
        size = 8 if isinstance(kind, BigInteger) else 2 if isinstance(kind, SmallInteger) else 4
        fields += [(4, size), (size, values)]
    rows = np.empty(_row_count(columns), ",".join(f">i{size}" for size, _ in fields))
    for place, (_, field) in enumerate(fields):
        rows[f"f{place}"] = field
    return rows.tobytes()

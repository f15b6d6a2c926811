"""Many rows at once: multi-row VALUES on SQLite, COPY on PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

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

from corpus.store.database import driver

Columns = Mapping[str, NDArray[Any] | Sequence[Any]]
Item = TypeVar("Item")

_ROWS_PER_STATEMENT = 128
_ROWS_PER_SLICE = 32 * _ROWS_PER_STATEMENT
_VALUES_PER_LOOKUP = 5_000
_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_COPY_TRAILER = b"\xff\xff"


def append(connection: Connection, table: Table, columns: Columns, on_conflict: str = "") -> None:
    """Insert parallel columns: arrays, or lists of plain Python values. Integer arrays are fastest.

    `on_conflict` is what follows ON CONFLICT, such as "DO NOTHING". Give such rows in key order,
    or concurrent writers can deadlock.
    """
    if not _row_count(columns):
        return
    conflict = f"ON CONFLICT {on_conflict}" if on_conflict else ""
    names = ", ".join(f'"{name}"' for name in columns)
    target = f"{table.name} ({names})"
    cursor = driver(connection).cursor()
    if connection.dialect.name == "sqlite":
        _insert_values(cursor, target, columns, conflict)
    elif not conflict:
        _copy(connection, target, table, columns)
    elif on_conflict != "DO NOTHING" or not _copy_if_all_new(connection, target, table, columns):
        cursor.execute(f"CREATE TEMP TABLE incoming AS SELECT {names} FROM {table.name} LIMIT 0")
        _copy(connection, "incoming", table, columns)
        cursor.execute(f"INSERT INTO {target} SELECT * FROM incoming {conflict}")
        cursor.execute("DROP TABLE incoming")


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """Rows with the same keys, turned for `append`."""
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}


def chunks(items: Sequence[Item], size: int = _VALUES_PER_LOOKUP) -> Iterator[Sequence[Item]]:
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


def _all_integers(columns: Columns) -> bool:
    return all(isinstance(c, np.ndarray) and c.dtype.kind == "i" for c in columns.values())


def python_rows(columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns), strict=True)


def _insert_values(cursor: Any, target: str, columns: Columns, conflict: str) -> None:
    width = len(columns)
    row = f"({','.join('?' * width)})"
    # OR FAIL spares SQLite a journal for each statement. A failure ends the transaction anyway.
    one, many = (
        f"INSERT OR FAIL INTO {target} VALUES {','.join([row] * count)} {conflict}"
        for count in (1, _ROWS_PER_STATEMENT)
    )
    is_numeric = _all_integers(columns)
    for start in range(0, _row_count(columns), _ROWS_PER_SLICE):
        part = [column[start : start + _ROWS_PER_SLICE] for column in columns.values()]
        # An array of objects turns columns into rows far sooner than `zip` does.
        rows = np.empty((len(part[0]), width), np.int64 if is_numeric else object)
        for place, column in enumerate(part):
            rows[:, place] = (
                column if isinstance(column, np.ndarray) else np.fromiter(column, object)
            )
        whole = len(rows) - len(rows) % _ROWS_PER_STATEMENT
        statements = rows[:whole].reshape(-1, width * _ROWS_PER_STATEMENT)
        cursor.executemany(many, map(np.ndarray.tolist, statements))
        cursor.executemany(one, rows[whole:].tolist())


def _copy(connection: Connection, target: str, table: Table, columns: Columns) -> None:
    with driver(connection).cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        if _all_integers(columns):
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

"""Streaming rows, and users' own SQL, which may only read."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from sqlalchemy import Select

from corpus.errors import CorpusError
from corpus.store.database import Database, driver
from corpus.store.text import storable

_ROWS_PER_FETCH = 2_000
_STEPS_PER_SIGNAL_CHECK = 1_000_000
_SCHEMA_PRAGMAS = ("table_list", "table_info", "table_xinfo", "index_list", "index_info")
_SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


class Rows:
    """Column names, and rows that are fetched as they are read. Iterating gives dicts, once."""

    def __init__(self, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
        self.columns = _distinct(columns)
        self.values = iter(values)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.values)


def select_rows(database: Database, query: Select[*tuple[Any, ...]]) -> Rows:
    def values() -> Iterator[Sequence[Any]]:
        with database.read() as connection:
            yield from connection.execute(query.execution_options(yield_per=_ROWS_PER_FETCH))

    return Rows(query.selected_columns.keys(), values())


def run_sql(database: Database, sql: str) -> Rows:
    """Run one statement that reads."""
    stream = _names_then_rows(database, storable(sql))
    return Rows(next(stream), stream)


def _names_then_rows(database: Database, sql: str) -> Iterator[Sequence[Any]]:
    # The connection is thrown away afterwards, with whatever the query did to its session.
    with database.read() as connection:
        raw = driver(connection)
        connection.detach()
        try:
            with closing((_sqlite_cursor if database.is_sqlite else _postgres_cursor)(raw)) as rows:
                rows.execute(sql)
                if not rows.description:
                    raise CorpusError("that is not a query; give one SELECT statement")
                yield [column[0] for column in rows.description]
                yield from chain.from_iterable(iter(lambda: rows.fetchmany(_ROWS_PER_FETCH), []))
        except database.engine.dialect.loaded_dbapi.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            cause = str(error).partition("\n")[0]
            raise CorpusError(
                f"the query failed: {cause}; give one statement that only reads"
            ) from error
        finally:
            if database.is_sqlite:
                raw.set_authorizer(None)


def _sqlite_cursor(connection: sqlite3.Connection) -> Any:
    connection.execute("PRAGMA query_only = ON")
    connection.set_authorizer(_authorize)
    # Python notices Ctrl-C only while it runs, and SQLite then stops the query.
    connection.set_progress_handler(lambda: None, _STEPS_PER_SIGNAL_CHECK)
    return connection.cursor()


def _authorize(action: int, subject: str | None, *_: object) -> int:
    allowed = (
        action in _SQLITE_READS
        or (action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _SCHEMA_PRAGMAS)
        # SQLite asks this when it sets up json_each and the like. A real update is still refused.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _postgres_cursor(connection: Any) -> Any:
    """A named cursor takes one SELECT and nothing else."""
    connection.execute("SET TRANSACTION READ ONLY")
    if connection.info.parameter_status("is_superuser") == "on":
        connection.execute("SET LOCAL ROLE pg_read_all_data")  # which has no access to files
    return connection.cursor("query")


def _distinct(names: Sequence[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        candidates = chain([name], (f"{name}_{n}" for n in range(2, len(names) + 2)))
        distinct.append(next(str(each) for each in candidates if each not in distinct))
    return distinct

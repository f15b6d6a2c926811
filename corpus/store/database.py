"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import sqlite3
import time
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from corpus.errors import CorpusError

Location = str | os.PathLike[str]

_CONNECT_SECONDS = 4
_BUSY_MILLISECONDS = 60_000
_RESTART_MILLISECONDS = 500
_LOCK_SECONDS = 3_600
_LOG_BYTES = 48 * 2**20
_PERMISSION_DENIED = "42501"
_SQLITE_PRAGMAS = (
    f"busy_timeout = {_BUSY_MILLISECONDS}",
    "synchronous = NORMAL",  # with WAL, a power cut loses the last commits but harms nothing
    "secure_delete = OFF",  # some builds would write zeros over all that was staged
    "cache_size = -32768",
    "wal_autocheckpoint = 0",  # see `restart_log`
    f"journal_size_limit = {_LOG_BYTES}",
)
_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


class DatabaseError(CorpusError):
    """The database is unreachable, full or damaged. No file is to blame."""


class Database:
    """A database, which is not touched until first used. `migrate.open_database` checks it too.

    It survives a fork, provided that no transaction is open at that moment.
    """

    def __init__(self, location: Location, read_only: bool = False) -> None:
        self.url = _parse(os.fspath(location))
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = (_sqlite_engine if self.is_sqlite else _postgres_engine)(self.url, read_only)
        self.log_leeway = 1  # see `log_keeper`
        self._log_limit = _LOG_BYTES
        _engines.add(self.engine)

    def __str__(self) -> str:
        """Its name without the password, which may also be in the query part."""
        return str(self.url.database if self.is_sqlite else self.url.set(query={}))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the database throughout."""
        with self.explaining_errors(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Connection]:
        """A transaction that commits unless it raises.

        Those that name the same lock take turns. On SQLite all do.
        """
        with self.explaining_errors(), self.engine.connect() as connection:
            with connection.begin():
                if self.is_sqlite:
                    execute_when_unlocked(driver(connection), "BEGIN IMMEDIATE")
                elif lock:
                    key = zlib.crc32(lock.encode())
                    connection.execute(select(func.pg_advisory_xact_lock(key)))
                yield connection
            if self.is_sqlite:
                self.restart_log(driver(connection))

    def restart_log(self, connection: sqlite3.Connection) -> None:
        """Left to SQLite, the write-ahead log grows without bound while writers overlap."""
        log = Path(f"{os.path.realpath(str(self))}-wal")
        size = log.stat().st_size if log.exists() else 0
        if size > self._log_limit * self.log_leeway:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")  # most of it, holding up nobody
            with _patience(connection, _RESTART_MILLISECONDS):
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()
            # A long query elsewhere must not slow every commit.
            self._log_limit = _LOG_BYTES + size * busy
        elif size <= _LOG_BYTES:
            self._log_limit = _LOG_BYTES

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn trouble with the database into one line. Faulty statements raise as they are."""
        dbapi = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, dbapi.Error) as error:
            cause = getattr(error, "orig", error)
            if not (
                isinstance(cause, dbapi.OperationalError)
                or type(cause) is dbapi.DatabaseError
                or getattr(cause, "sqlstate", None) == _PERMISSION_DENIED
            ):
                raise
            raise DatabaseError(f"database {self}: {_explain(cause)}") from error


def driver(connection: Connection) -> Any:
    """The sqlite3 or psycopg connection underneath, in the same transaction."""
    return connection.connection.driver_connection


def _explain(cause: BaseException) -> str:
    message = str(cause).strip().partition("\n")[0]
    if any(sign in message for sign in ("is full", "disk I/O", "No space")):
        return f"{message}; free some disk space and run the command again"
    if message.startswith("permission denied"):
        return f"{message}; log in as the database's owner"
    if "connect" in message:
        return f"{message}; check the URL and that the server is running"
    if "not a database" in message or "unable to open" in message:
        return f"{message}; check --db or CORPUS_DB"
    return message


def _parse(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser().absolute()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() == "sqlite" and url.database:
        return _parse(url.database)
    # With an @ left unescaped, the password's tail would be printed as the host.
    if url and url.get_backend_name() in ("postgres", "postgresql") and "@" not in (url.host or ""):
        return url.set(drivername="postgresql")
    raise CorpusError(
        "cannot read the database URL; give an SQLite file's path or "
        "postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @ in the password written as %40"
    )


def _sqlite_engine(url: URL, read_only: bool) -> Engine:
    if read_only:
        url = url.set(database=Path(str(url.database)).as_uri(), query={"mode": "ro", "uri": "1"})
    engine = create_engine(url, connect_args={"isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL, read_only: bool) -> Engine:
    defaults = {"connect_timeout": str(_CONNECT_SECONDS), "client_encoding": "utf8"}
    # A server that vanishes is given up after a minute, and not after the system's two hours.
    defaults |= {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3"}
    engine = create_engine(url.set(query=defaults | dict(url.query)), pool_pre_ping=True)
    if read_only:
        event.listen(engine, "connect", _forbid_writing)
    return engine


def _forbid_writing(connection: Any, _: object) -> None:
    connection.execute("SET default_transaction_read_only = on")
    connection.commit()


def execute_when_unlocked(connection: sqlite3.Connection, statement: str) -> None:
    """SQLite's own wait for the write lock oversleeps by up to 100 ms, and is deaf to Ctrl-C."""
    deadline = time.monotonic() + _LOCK_SECONDS
    with _patience(connection, 0):
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
                if not busy or time.monotonic() > deadline:
                    raise
            time.sleep(0.002)


@contextmanager
def _patience(connection: sqlite3.Connection, milliseconds: int) -> Iterator[None]:
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")


def _close_idle_connections() -> None:
    for engine in list(_engines):
        engine.dispose()


# A child must share neither a socket nor SQLite's record of its file locks with its parent.
os.register_at_fork(before=_close_idle_connections)

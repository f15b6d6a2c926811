"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from corpus.errors import CorpusError
from corpus.store.sqlite import SqliteFile

Location = str | os.PathLike[str]

_CONNECT_SECONDS = 4
_PERMISSION_DENIED = "42501"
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
        self.file = SqliteFile(Path(str(self)), read_only) if self.is_sqlite else None
        self.engine = (
            self.file.create_engine() if self.file else _postgres_engine(self.url, read_only)
        )
        _engines.add(self.engine)
        weakref.finalize(self, _close, self.engine, self.file)  # scripts often do not close

    def __str__(self) -> str:
        """Its name without the password, which may also be in the query part."""
        return str(self.url.database if self.is_sqlite else self.url.set(query={}))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the database throughout."""
        watching = self.file.watching_for_changes() if self.file else nullcontext()
        with watching, self.explaining_errors(), self.engine.connect() as connection:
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
        self.require_writable()
        with self.explaining_errors(), self.engine.begin() as connection:
            if self.file:
                self.file.begin_writing(driver(connection))
            elif lock:
                connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(lock.encode()))))
            yield connection

    def require_writable(self) -> None:
        if self.file and self.file.why_unwritable:
            raise CorpusError(f"cannot write to {self}: {self.file.why_unwritable}")

    def close(self) -> None:
        _close(self.engine, self.file)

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


def _close(engine: Engine, file: SqliteFile | None) -> None:
    engine.dispose()
    if file:
        file.settle()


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
    except ArgumentError, ValueError:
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


def _postgres_engine(url: URL, read_only: bool) -> Engine:
    defaults = {"connect_timeout": str(_CONNECT_SECONDS), "client_encoding": "utf8"}
    # A server that vanishes is given up after a minute, and not after the system's two hours.
    defaults |= {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3"}
    # Behind a pooler such as PgBouncer, all that outlasts a transaction reaches other clients.
    # So no statement is prepared, and each transaction says for itself that it only reads.
    return create_engine(
        url.set(query=defaults | dict(url.query)),
        pool_pre_ping=True,
        connect_args={"prepare_threshold": None},
        execution_options={"postgresql_readonly": True} if read_only else {},
    )


def _close_idle_connections() -> None:
    for engine in list(_engines):
        engine.dispose()


# A child must share neither a socket nor SQLite's record of its file locks with its parent.
os.register_at_fork(before=_close_idle_connections)

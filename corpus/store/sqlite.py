"""What is particular to SQLite: who may write the file, its lock, and its write-ahead log."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Engine, NullPool, QueuePool, create_engine

from corpus.errors import CorpusError
from corpus.mounts import network_file_system
from corpus.store.folding import fold

_OLDEST_VERSION = (3, 35)  # for RETURNING
_BUSY_MILLISECONDS = 60_000
_LOCK_SECONDS = 3_600
_LOG_BYTES = 48 * 2**20
_PRAGMAS = (
    f"busy_timeout = {_BUSY_MILLISECONDS}",
    "synchronous = NORMAL",  # with WAL, a power cut loses the last commits but harms nothing
    "secure_delete = OFF",  # some builds would write zeros over all that was staged
    "cache_size = -32768",
    "wal_autocheckpoint = 0",  # see `_checkpoint`
    f"journal_size_limit = {_LOG_BYTES}",
)


class SqliteFile:
    """One that cannot be written safely is read without SQLite's locks, unless it has a log."""

    def __init__(self, path: Path, read_only: bool) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_VERSION:
            raise CorpusError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and corpus needs 3.35 or later; "
                "use a newer Python, such as conda-forge's, or PostgreSQL"
            )
        self._path = Path(os.path.realpath(path))
        self._log = Path(f"{self._path}-wal")
        self._read_only = read_only
        self._network = network_file_system(self._path)
        self.why_unwritable = self._why_unwritable()

    def create_engine(self) -> Engine:
        # A connection without locks never notices a change, so it serves one transaction.
        pool = NullPool if self.why_unwritable else QueuePool
        return create_engine("sqlite://", creator=self._connect, poolclass=pool)

    def begin_writing(self, connection: sqlite3.Connection) -> None:
        execute_when_unlocked(connection, "BEGIN IMMEDIATE")
        if self._log_size() > _LOG_BYTES:
            self._checkpoint()
            connection.execute("ROLLBACK")  # only a transaction that begins now restarts the log
            execute_when_unlocked(connection, "BEGIN IMMEDIATE")

    def settle(self) -> None:
        """Leave all commits in the one file, unless a writer is at work, who then will.

        SQLite does so itself only if the last to disconnect can write and is not killed.
        """
        if self._log.exists() and not self.why_unwritable:
            # What cannot be moved, say to a full disk, is safe in the log.
            with suppress(sqlite3.Error), closing(self._open()) as connection:
                connection.execute("PRAGMA busy_timeout = 0")
                connection.execute("BEGIN IMMEDIATE")
                self._checkpoint()

    def stamp(self) -> object:
        """Differs after any commit."""
        return _stamp(self._path), _stamp(self._log)

    @contextmanager
    def watching_for_changes(self) -> Iterator[None]:
        """Refuses what was read without locks, if somebody who may write did so meanwhile."""
        before = _stamp(self._path) if self.why_unwritable and not self._has_log() else None
        try:
            yield
        finally:
            if before and before != _stamp(self._path):
                raise CorpusError(f"{self._path} was changed while it was read; try again")

    def _checkpoint(self) -> None:
        """Move the log into the file. The caller must hold the write lock.

        Most versions of SQLite before 3.51.3 corrupt the file if a writer restarts the log during
        a checkpoint, and no mode of checkpoint insists on the lock.
        """
        with closing(self._open()) as other:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _connect(self) -> sqlite3.Connection:
        if self._network and self._has_log():
            raise CorpusError(
                f"{self._path} is on a network file system ({self._network}), and {self._log.name} "
                "beside it shows that it is in use or was not closed; "
                "copy both to a local disk once nothing uses them"
            )
        if self.why_unwritable:
            return self._open("mode=ro" if self._has_log() else "immutable=1")
        connection = self._open()
        if self._read_only:  # opened with mode=ro, it could not remove the log when it closes last
            connection.execute("PRAGMA query_only = ON")
        return connection

    def _open(self, query: str = "mode=rwc") -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?{query}",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        connection.create_function("fold", 1, fold, deterministic=True)
        return connection

    def _why_unwritable(self) -> str | None:
        if self._network:
            return (
                f"it is on a network file system ({self._network}), where writing can corrupt it; "
                "use --db with a file on a local disk, or with PostgreSQL"
            )
        for path in (self._path.parent, self._path):
            if os.access(path, os.F_OK) and not os.access(path, os.W_OK):
                return f"{path} is read-only; copy the database to a folder that you can write"
        return None

    def _has_log(self) -> bool:
        """Some programs leave an empty one behind."""
        return self._log_size() > 0

    def _log_size(self) -> int:
        return (_stamp(self._log) or (0, 0))[0]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def execute_when_unlocked(connection: sqlite3.Connection, statement: str) -> None:
    """SQLite's own wait for the write lock oversleeps by up to 100 ms, and is deaf to Ctrl-C."""
    deadline = time.monotonic() + _LOCK_SECONDS
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if "database is locked" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.002)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_BUSY_MILLISECONDS}")

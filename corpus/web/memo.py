"""Answers that are slow to work out, kept until the corpus changes."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Text, cast, func, literal_column, select

from corpus.index.runner import StaleIndex
from corpus.store import schema
from corpus.store.database import Database, driver

_PATIENCE_SECONDS = 0.3
_ANSWERS_KEPT = 256
# No figure changes unless a row of these does. PostgreSQL marks each with its last writer.
_TELLING = schema.paths, schema.sources, schema.songs, schema.index_versions, schema.reuse_shards
_WRITERS = func.sum(cast(cast(literal_column("xmin"), Text), BigInteger))


class StillCounting(Exception):
    """There is no answer yet. Ask again."""


class Answer[T](NamedTuple):
    value: T | None  # None while the index is stale
    as_of: datetime | None = None  # given if the corpus changed while it was counted


@dataclass
class _Count:
    state: object
    started: datetime
    future: Future[Any]
    is_awaited: bool = False  # it is then given whatever changes, or a visitor might wait for ever

    def serves(self, state: object) -> bool:
        if self.is_awaited or not self.future.done():
            return True
        has_value = not self.future.exception() and self.future.result() is not None
        return has_value and self.state == state


@dataclass
class _Entry:
    count: _Count | None = None


class Memo:
    def __init__(self, database: Database) -> None:
        self._database = database
        # SQLite's counter of changes means something only within one connection.
        has_counter = database.file and not database.file.why_unwritable
        self._watcher = database.engine.connect() if has_counter else None
        self._entry: Callable[[Hashable], _Entry] = lru_cache(_ANSWERS_KEPT)(lambda _: _Entry())
        self._last_seen: tuple[str | None, object] = None, None  # a snapshot, and its state
        self._lock = threading.Lock()
        self._pool, self._ahead = ThreadPoolExecutor(4), ThreadPoolExecutor(1)

    def get[T](self, function: Callable[..., T], *arguments: Hashable) -> Answer[T]:
        """What `function(database, *arguments)` returns."""
        state, count = self._start(function, arguments)
        count.is_awaited = not wait([count.future], _PATIENCE_SECONDS).done
        if count.is_awaited:
            raise StillCounting
        value = count.future.result()
        if value is None and count.state != state:  # the index may have caught up since
            return self.get(function, *arguments)
        return Answer(value, None if count.state == state else count.started)

    def prepare(self, function: Callable[..., object], *arguments: Hashable) -> None:
        """Work out an answer that nobody has asked for yet. These take turns, to leave room."""
        self._ahead.submit(lambda: wait([self._start(function, arguments)[1].future]))

    def close(self) -> None:
        for pool in (self._ahead, self._pool):
            pool.shutdown(cancel_futures=True)
        if self._watcher:
            self._watcher.close()

    def _start(
        self, function: Callable[..., object], arguments: tuple[Hashable, ...]
    ) -> tuple[object, _Count]:
        with self._lock:
            state, entry = self._state(), self._entry((function, arguments))
            if not (entry.count and entry.count.serves(state)):
                future = self._pool.submit(self._call, function, arguments)
                entry.count = _Count(state, datetime.now(), future)
            return state, entry.count

    def _call[T](self, function: Callable[..., T], arguments: tuple[Hashable, ...]) -> T | None:
        try:
            return function(self._database, *arguments)
        except StaleIndex:
            return None

    def _state(self) -> object:
        """Differs once the corpus has changed. Idle workers write too, but not to that."""
        if self._watcher:
            return driver(self._watcher).execute("PRAGMA data_version").fetchone()
        if self._database.file:
            return self._database.file.stamp()
        with self._database.read() as connection:
            snapshot = connection.scalar(select(cast(func.pg_current_snapshot(), Text)))
            if snapshot != self._last_seen[0]:
                marks = (select(func.count(), _WRITERS).select_from(table) for table in _TELLING)
                self._last_seen = snapshot, [connection.execute(query).one() for query in marks]
        return self._last_seen[1]

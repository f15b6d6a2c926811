"""Answers that are slow to work out, kept until the database changes."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Text, cast, func, select

from corpus.index.runner import StaleIndex
from corpus.store.database import Database, driver

_PATIENCE_SECONDS = 0.15
_FIRST_PATIENCE_SECONDS = 0.4
_ANSWERS_KEPT = 256


class StillCounting(Exception):
    """There is no answer yet, not even an old one. Ask again."""


class Answer[T](NamedTuple):
    value: T | None  # None while the index is stale
    as_of: datetime | None = None  # given if the database has changed since


class _Count(NamedTuple):
    state: object
    started: datetime
    future: Future[Any]


@dataclass
class _Entry:
    latest: _Count | None = None
    finished: _Count | None = None  # the last one before it to succeed


class Memo:
    """After a change, an answer that is slow to renew is given as it was, with its time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # SQLite's counter of changes means something only within one connection.
        has_counter = database.file and not database.file.why_unwritable
        self._watcher = database.engine.connect() if has_counter else None
        self._entry: Callable[[Hashable], _Entry] = lru_cache(_ANSWERS_KEPT)(lambda _: _Entry())
        self._lock = threading.Lock()
        self._pool, self._ahead = ThreadPoolExecutor(4), ThreadPoolExecutor(1)

    def get[T](self, function: Callable[..., T], *arguments: Hashable) -> Answer[T]:
        """What `function(database, *arguments)` returns."""
        state, entry, count = self._start(function, arguments)
        earlier = entry.finished
        if not wait([count.future], _PATIENCE_SECONDS if earlier else _FIRST_PATIENCE_SECONDS).done:
            if not earlier:
                raise StillCounting
            count = earlier
        if count.future.exception():  # it is told once, and then tried again
            entry.latest = entry.finished = None
        return Answer(count.future.result(), None if count.state == state else count.started)

    def prepare(self, function: Callable[..., object], *arguments: Hashable) -> None:
        """Work out an answer that nobody has asked for yet. These take turns, to leave room."""
        self._ahead.submit(lambda: wait([self._start(function, arguments)[2].future]))

    def close(self) -> None:
        for pool in (self._ahead, self._pool):
            pool.shutdown(cancel_futures=True)
        if self._watcher:
            self._watcher.close()

    def _start(
        self, function: Callable[..., object], arguments: tuple[Hashable, ...]
    ) -> tuple[object, _Entry, _Count]:
        with self._lock:
            state, entry = self._state(), self._entry((function, arguments))
            count = entry.latest
            if count and count.future.done() and not count.future.exception():
                entry.finished = count
            if count is None or (count is entry.finished and count.state != state):
                future = self._pool.submit(self._call, function, arguments)
                count = entry.latest = _Count(state, datetime.now(), future)
        return state, entry, count

    def _call[T](self, function: Callable[..., T], arguments: tuple[Hashable, ...]) -> T | None:
        try:
            return function(self._database, *arguments)
        except StaleIndex:
            return None

    def _state(self) -> object:
        """Differs after any commit."""
        if self._watcher:
            return driver(self._watcher).execute("PRAGMA data_version").fetchone()
        if self._database.file:
            return self._database.file.stamp()
        with self._database.read() as connection:
            return connection.scalar(select(cast(func.pg_current_snapshot(), Text)))

"""What every worker does besides tasks: say that it is alive, and look after lost work."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

from sqlalchemy import column, delete, func, select, table
from sqlalchemy.dialects.postgresql import insert

from corpus.errors import CorpusError
from corpus.store.database import Database, DatabaseError
from corpus.store.schema import RUNNING, tasks, workers
from corpus.store.settings import VersionError, tokenizer_settings
from corpus.workers import ledger
from corpus.workers.broker import Broker
from corpus.workers.clock import NOW, lease_seconds
from corpus.workers.schedule import advance

log = logging.getLogger("corpus")

_ROUNDS_PER_LEASE = 20
_LOST_WORKER_SECONDS = 600  # for which one is still listed

_alive = select(workers.c.name).where(workers.c.alive_until > NOW)
_sessions = table("pg_stat_activity", *map(column, ("pid", "usename", "application_name", "state")))
# The server may take hours to notice a dead machine, whose locks would hold up everyone.
_end_lost_sessions = select(func.pg_terminate_backend(_sessions.c.pid)).where(
    _sessions.c.application_name.in_(select(workers.c.name).where(workers.c.alive_until < NOW)),
    _sessions.c.usename == func.current_user(),
    _sessions.c.state != "idle",
)


class Upkeep:
    """Two threads in a worker's main process, so that slow planning cannot delay a heartbeat."""

    def __init__(
        self, database: Database, broker: Broker, name: str, queues: Sequence[str], concurrency: int
    ) -> None:
        self.refusal: VersionError | None = None
        self._database, self._broker, self._name = database, broker, name
        self._row = {"name": name, "queues": list(queues), "concurrency": concurrency}
        self._lease = lease_seconds()
        self._connected_since = time.monotonic()
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        self._beat()
        self._threads = [self._repeat(self._beat), self._repeat(self._tend)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        with self._database.write() as connection:
            ledger.release(connection, self._name)
            connection.execute(delete(workers).where(workers.c.name == self._name))

    @property
    def _can_judge(self) -> bool:
        """After an outage of the database, all workers look lost until they have had time."""
        return time.monotonic() - self._connected_since > self._lease

    def _beat(self) -> None:
        lease = {"alive_until": NOW + self._lease}
        renew = (
            insert(workers)
            .values(self._row | lease)
            .on_conflict_do_update(None, ["name"], set_=lease)
        )
        try:
            with self._database.write() as connection:
                connection.execute(renew)
                if self._can_judge:
                    connection.execute(_end_lost_sessions)
                    forgotten = workers.c.alive_until < NOW - _LOST_WORKER_SECONDS
                    connection.execute(delete(workers).where(forgotten))
        except DatabaseError:
            self._connected_since = time.monotonic()
            raise

    def _tend(self) -> None:
        with self._database.read() as connection:
            tokenizer_settings(connection)  # refuses another version
            query = select(tasks.c.id, tasks.c.worker, tasks.c.pid, tasks.c.worker.in_(_alive))
            running = connection.execute(query.where(tasks.c.state == RUNNING)).all()
        for task_id, worker, pid, is_alive in running:
            held = ledger.Holder(worker, pid).holds(task_id)
            if worker == self._name:
                if not _exists(pid):
                    ledger.fail(self._database, held, "a worker's process died", died=True)
            elif not is_alive and self._can_judge:
                ledger.fail(self._database, held, "a whole worker was lost", died=True)
        advance(self._database, self._broker)

    def _repeat(self, function: Callable[[], None]) -> threading.Thread:
        # Celery replaces a dead process by forking, and the copy must inherit no open transaction.
        lock = threading.Lock()
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )

        def loop() -> None:
            reported = ""
            while not self._stopping.wait(self._lease / _ROUNDS_PER_LEASE):
                try:
                    with lock:
                        function()
                    reported = ""
                except VersionError as error:
                    self.refusal = error
                    os.kill(os.getpid(), signal.SIGTERM)
                    return
                except Exception as error:
                    if str(error) != reported:
                        reported = str(error)
                        log.warning(reported, exc_info=not isinstance(error, CorpusError))

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True

"""A command's side of the work: ask the workers for it, and follow them until it is done."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection, delete, exists, func, or_, select, update

from corpus.errors import CorpusError
from corpus.index.stage import Report
from corpus.index.versions import adopt_versions
from corpus.ingest.discover import Entry
from corpus.ingest.metadata import Metadata
from corpus.ingest.pending import pending_batches
from corpus.ingest.register import Registered, register
from corpus.ingest.summary import IngestSummary, summarize
from corpus.progress import Progress
from corpus.store.database import Database, DatabaseError
from corpus.store.schema import DONE, FAILED, runs, sources, tasks, workers
from corpus.store.settings import adopt_tokenizer
from corpus.workers.broker import Broker
from corpus.workers.clock import NOW, lease_seconds
from corpus.workers.ledger import OPEN, TOKENIZING
from corpus.workers.outage import outlast
from corpus.workers.schedule import advance
from corpus.workers.status import broker_error, queue_states, stage_progress, task_failures

_POLL_SECONDS = 0.25
_OUTAGE_SECONDS = 300
_HISTORY_SECONDS = 86_400


class Run:
    """Its row in `runs` has the workers carry on, whether or not this process lives."""

    def __init__(
        self, database: Database, broker: Broker, progress: Progress, index: bool, detach: bool
    ) -> None:
        self._database, self._broker, self._progress = database, broker, progress
        self._wants_index, self._detach = index, detach
        self._lease = lease_seconds()
        self._id = 0
        self._polled_at = 0.0
        self._warning: str | None = None
        adopt_tokenizer(database)
        if index:
            adopt_versions(database)  # or an older worker would find nothing to do
        with database.write(lock="schedule") as connection:
            self._started_at = connection.scalar(select(NOW))
            # The work of failed tasks is still to do, so it gets new ones.
            is_old = ~OPEN & (tasks.c.ended_at < NOW - _HISTORY_SECONDS)
            connection.execute(delete(tasks).where(or_(tasks.c.state == FAILED, is_old)))

    def ingest(self, entries: Sequence[Entry], metadata: Metadata | None) -> IngestSummary:
        """Like `local.ingest`. The workers start on the first files while the rest are read."""
        with self._database.read() as connection:
            last_id = connection.scalar(select(func.max(sources.c.id))) or 0
        ids = {id_ for batch in pending_batches(self._database) for id_ in batch}
        registered = self._register(entries, metadata)
        tally = self.finish()

        def summary() -> IngestSummary:
            with self._database.read() as connection:
                ids.update(connection.scalars(select(sources.c.id).where(sources.c.id > last_id)))
            return summarize(self._database, registered, sorted(ids))

        has_index = self._wants_index and not self._detach
        return replace(self._outlast(summary), index=tally if has_index else None)

    def finish(self) -> Report:
        """Have all pending work done. Returns what the index reports, unless detached."""
        self._outlast(lambda: self._renew(reading=False))
        try:
            while self._outlast(self._poll) and not self._detach:
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            self._progress.say("The workers carry on; `corpus queues --watch` follows them.")
            raise
        return {} if self._detach else self._outlast(self._tally)

    def _register(self, entries: Sequence[Entry], metadata: Metadata | None) -> Registered:
        tally = Registered()

        def on_share(share: float) -> None:
            if time.monotonic() - self._polled_at > _POLL_SECONDS:
                self._outlast(lambda: self._renew(reading=True))
                self._outlast(lambda: self._poll(share))

        def attempt() -> Registered:
            # What an attempt before an outage stored, this one will count as unchanged.
            tally.unchanged, tally.unread = -tally.new - tally.duplicate, []
            self._renew(reading=True)
            return register(self._database, entries, metadata, on_share, tally)

        try:
            return self._outlast(attempt)
        except KeyboardInterrupt:
            with suppress(DatabaseError), self._database.write() as connection:
                connection.execute(update(runs).filter_by(id=self._id).values(reading_until=NOW))
            raise

    def _renew(self, reading: bool) -> None:
        """Create or restore our row, which goes if we are silent for too long, and plan."""
        values = {
            "wants_index": self._wants_index,
            "started_at": self._started_at,
            "reading_until": NOW + self._lease if reading else None,
        }
        with self._database.write(lock="schedule") as connection:
            if not connection.execute(update(runs).filter_by(id=self._id).values(values)).rowcount:
                added = connection.execute(runs.insert().values(values).returning(runs.c.id))
                self._id = added.scalar_one()
        advance(self._database, self._broker)

    def _poll(self, share_read: float | None = None) -> bool:
        """Report on the run, and return whether it is unfinished."""
        with self._database.read() as connection:
            if not connection.scalar(select(exists().where(runs.c.id == self._id))):
                return False
            stage, queues = stage_progress(connection), queue_states(connection)
            is_stuck = share_read is None and not any(q.waiting or q.running for q in queues)
            if is_stuck and (failed := sum(queue.failed for queue in queues)):
                first = task_failures(connection)[0]
                raise CorpusError(
                    f"{failed:,} of the workers' tasks failed ({first.subject}: {first.cause}); "
                    "mend that and run `corpus retry`"
                )
            unserved = _unserved(connection, [queue.name for queue in queues if queue.waiting])
        if stage:
            share = (stage.stage == TOKENIZING and share_read) or 1
            self._progress.update(stage.stage, stage.done, round(stage.total / share))
        warning = unserved or broker_error(self._broker)
        if warning and warning != self._warning:
            self._progress.say(warning if unserved else f"Trying again: {warning}")
        self._warning, self._polled_at = warning, time.monotonic()
        return True

    def _tally(self) -> Report:
        total: Counter[str] = Counter()
        ours = (tasks.c.state == DONE) & (tasks.c.ended_at >= self._started_at)
        with self._database.read() as connection:
            for tally in connection.scalars(select(tasks.c.tally).where(ours).order_by(tasks.c.id)):
                total.update(tally)
        return +total

    def _outlast[Result](self, function: Callable[[], Result]) -> Result:
        return outlast(function, self._progress.say, _OUTAGE_SECONDS)


def _unserved(connection: Connection, queues: Sequence[str]) -> str | None:
    served = connection.scalars(select(workers.c.queues).where(workers.c.alive_until > NOW)).all()
    for queue in queues:
        if not any(queue in each for each in served):
            return f"No worker is alive for the {queue} queue. The work waits for `corpus worker`."
    return None

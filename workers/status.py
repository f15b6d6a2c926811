"""The state of the queues and the workers. It is read from SQL, so no worker has to answer."""

from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, and_, func, or_, select

from corpus.index.headway import headway
from corpus.index.runner import StaleIndex
from corpus.ingest.pending import pending_count
from corpus.ingest.summary import SOURCE_NAME
from corpus.store.database import Database
from corpus.store.schema import (
    DONE,
    FAILED,
    REJECTED,
    RUNNING,
    SPLIT,
    WAITING,
    paths,
    runs,
    sources,
    tasks,
    workers,
)
from corpus.workers.broker import QUEUES, TOKENIZE, Broker, BrokerError
from corpus.workers.clock import NOW
from corpus.workers.ledger import OPEN, TOKENIZING

_RATE_SECONDS = 30
_FAILURE_SECONDS = 3_600
_FAILURES_LISTED = 10

_is_done = tasks.c.state == DONE
_just_done = and_(_is_done, tasks.c.ended_at > NOW - _RATE_SECONDS)
_per_second = func.sum(tasks.c.size) / func.nullif(NOW - func.min(tasks.c.started_at), 0)


@dataclass(frozen=True)
class QueueState:
    """Counts of tasks. A task is a batch of files, or a unit of the index."""

    name: str
    waiting: int
    running: int
    failed: int


@dataclass(frozen=True)
class WorkerState:
    name: str
    state: str  # busy, idle or lost
    queues: list[str]
    running: int
    concurrency: int
    files_per_second: float  # over the last half minute, as is the next
    index_units_per_second: float


@dataclass(frozen=True)
class StageProgress:
    """In files while tokenizing, and afterwards in songs or units of the index."""

    stage: str
    done: int
    total: int
    seconds_left: float | None


@dataclass(frozen=True)
class Failure:
    subject: str  # a file's path, or a task
    cause: str
    outcome: str  # rejected, failed or retried


@dataclass(frozen=True)
class QueueStatus:
    broker: str | None  # without its password, and None if there is none
    broker_error: str | None
    pending_files: int
    failures: list[Failure]  # the latest tasks that went wrong, then the latest rejected files
    queues: list[QueueState] = field(default_factory=list)
    workers: list[WorkerState] = field(default_factory=list)
    progress: StageProgress | None = None  # None if no work is left

    @property
    def is_queued(self) -> bool:
        """Whether the work that is left has been given to workers."""
        return any(queue.waiting or queue.running or queue.failed for queue in self.queues)


def queue_status(database: Database, broker_url: str | None) -> QueueStatus:
    """A broker that is down is reported, not raised. An SQLite corpus has no queues or workers."""
    broker = Broker(broker_url) if broker_url else None
    name, error = (str(broker), broker_error(broker)) if broker else (None, None)
    with database.read() as connection:
        pending = pending_count(connection)
        if database.is_sqlite:
            status = QueueStatus(name, error, pending, _rejections(connection))
        else:
            status = QueueStatus(
                name,
                error,
                pending,
                task_failures(connection) + _rejections(connection),
                queue_states(connection),
                _worker_states(connection),
                stage_progress(connection),
            )
        if pending and not status.progress:
            total = connection.scalar(select(func.count()).select_from(sources)) or 0
            return replace(status, progress=StageProgress(TOKENIZING, total - pending, total, None))
    return status if status.progress else _with_index(database, status)


def _with_index(database: Database, status: QueueStatus) -> QueueStatus:
    """Work on one machine makes no tasks, so its progress is counted over the whole corpus."""
    try:
        stage = headway(database)
    except StaleIndex as error:
        return replace(
            status, failures=[Failure("The index", str(error), FAILED), *status.failures]
        )
    return replace(status, progress=stage and StageProgress(*stage, None))


def broker_error(broker: Broker) -> str | None:
    try:
        broker.lengths()
    except BrokerError as error:
        return str(error)
    return None


def queue_states(connection: Connection) -> list[QueueState]:
    query = select(tasks.c.queue, tasks.c.state, func.count()).where(OPEN)
    rows = connection.execute(query.group_by(*tasks.c["queue", "state"]))
    counts = {(queue, state): count for queue, state, count in rows}
    return [
        QueueState(queue, *(counts.get((queue, state), 0) for state in (WAITING, RUNNING, FAILED)))
        for queue in QUEUES
    ]


def stage_progress(connection: Connection) -> StageProgress | None:
    stage = connection.scalar(select(tasks.c.stage).where(OPEN).order_by(tasks.c.id).limit(1))
    if stage is None:
        return None
    began = select(func.min(runs.c.started_at)).scalar_subquery()
    of_run = and_(tasks.c.stage == stage, or_(OPEN, and_(_is_done, tasks.c.ended_at >= began)))
    size = func.sum(tasks.c.size)
    query = select(func.coalesce(size.filter(_is_done), 0), size).where(of_run)
    done, total = connection.execute(query).one()
    rate = connection.scalar(select(_per_second).where(of_run, _just_done))
    return StageProgress(stage, done, total, (total - done) / float(rate) if rate else None)


def task_failures(connection: Connection) -> list[Failure]:
    """Those that were given up come first."""
    is_recent = and_(tasks.c.state.in_([DONE, SPLIT]), tasks.c.ended_at > NOW - _FAILURE_SECONDS)
    query = (
        select(*tasks.c["stage", "size", "state", "error"], SOURCE_NAME.label("file"))
        .outerjoin_from(tasks, sources, sources.c.id == tasks.c.last_source_id)
        .where(tasks.c.error.is_not(None), or_(OPEN, is_recent))
        .order_by(tasks.c.state != FAILED, tasks.c.id.desc())
    )
    return [
        Failure(_subject(row), row.error, FAILED if row.state == FAILED else "retried")
        for row in connection.execute(query.limit(_FAILURES_LISTED))
    ]


def _subject(task: Any) -> str:
    if task.file is None:
        return str(task.stage)
    return f"{task.file} and {task.size - 1} more" if task.size > 1 else str(task.file)


def _rejections(connection: Connection) -> list[Failure]:
    """Damaged archives, and files that are too large or unreadable, have a path but no source."""
    unread = select(paths.c.path, paths.c.reason).where(paths.c.source_id.is_(None))
    refused = select(SOURCE_NAME, sources.c.reason).where(sources.c.status == REJECTED)
    return [
        Failure(name, reason, REJECTED)
        for query in (unread.order_by(paths.c.id.desc()), refused.order_by(sources.c.id.desc()))
        for name, reason in connection.execute(query.limit(_FAILURES_LISTED))
    ]


def _worker_states(connection: Connection) -> list[WorkerState]:
    query = select(tasks.c.worker, tasks.c.queue, _per_second).where(_just_done)
    rows = connection.execute(query.group_by(*tasks.c["worker", "queue"]))
    rates = {(worker, queue == TOKENIZE): float(rate or 0) for worker, queue, rate in rows}
    held = select(func.count()).where(tasks.c.state == RUNNING, tasks.c.worker == workers.c.name)
    described = select(
        workers.c.name,
        workers.c.queues,
        workers.c.concurrency,
        workers.c.alive_until > NOW,
        held.scalar_subquery(),
    )
    return [
        WorkerState(
            name,
            "lost" if not is_alive else "busy" if running else "idle",
            queues,
            running,
            concurrency,
            rates.get((name, True), 0.0),
            rates.get((name, False), 0.0),
        )
        for name, queues, concurrency, is_alive, running in connection.execute(
            described.order_by(workers.c.name)
        )
    ]

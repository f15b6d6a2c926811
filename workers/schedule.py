"""Deciding what the workers do next. Any process may do this at any time, and all workers do."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection, delete, exists, func, or_, select, update

from corpus.errors import CorpusError
from corpus.index.runner import outstanding, staged_text
from corpus.ingest.pending import pending_batches
from corpus.store.database import Database, DatabaseError
from corpus.store.schema import FAILED, WAITING, runs, tasks
from corpus.store.settings import tokenizer_settings
from corpus.workers.broker import Broker, BrokerError
from corpus.workers.clock import NOW
from corpus.workers.ledger import OPEN, add_batches, add_units

_RESEND_SECONDS = 2


def advance(database: Database, broker: Broker) -> None:
    """Make tasks of the work that the runs still need, and announce them. End finished runs."""
    with database.read() as connection:
        if not connection.scalar(select(exists(runs.select()))):
            return
    empty_queues = None
    with suppress(BrokerError):
        empty_queues = [queue for queue, length in broker.lengths().items() if not length]
    with database.write(lock="schedule") as connection:
        tokenizer_settings(connection)  # another version may have other stages
        _plan(database, connection)
        due = [] if empty_queues is None else _take_due(connection, empty_queues)
    if due:
        with suppress(BrokerError):  # the next call finds the queue empty
            broker.send(due)


def index_is_wanted(database: Database) -> bool:
    with database.read() as connection:
        return bool(connection.scalar(select(exists().where(runs.c.wants_index))))


def _plan(database: Database, connection: Connection) -> None:
    # Splits dealt to half a collection would stay, so a command that died reading gets no index.
    abandoned = update(runs).where(runs.c.reading_until < NOW)
    connection.execute(abandoned.values(reading_until=None, wants_index=False))
    # Read before the sources, so that no run ends with files that it added meanwhile.
    current = connection.execute(select(runs)).all()
    if not current:
        return
    # Sources that become pending below this mark are found once the open batches have ended.
    query = select(func.count(), func.max(tasks.c.last_source_id)).where(OPEN)
    open_count, mark = connection.execute(query).one()
    batches = pending_batches(database, after=mark or 0)
    add_batches(connection, batches)
    if batches or open_count or any(run.reading_until for run in current):
        return
    if not _plan_index(database, connection, any(run.wants_index for run in current)):
        connection.execute(delete(runs).where(runs.c.id.in_([run.id for run in current])))


def _plan_index(database: Database, connection: Connection, whole: bool) -> bool:
    """Returns whether there was anything to do."""
    try:
        work = outstanding(database) if whole else staged_text(database)
    except DatabaseError:
        raise
    except CorpusError as error:
        add_units(connection, "Planning the index", [None])
        connection.execute(update(tasks).where(OPEN).values(state=FAILED, error=str(error)))
        return True
    if not work or not work[1]:
        return False
    add_units(connection, work[0].name, work[1])
    return True


def _take_due(connection: Connection, empty_queues: Sequence[str]) -> list[tuple[int, str]]:
    """A task that waits though its queue is empty has lost its message, or a busy worker has it."""
    is_overdue = tasks.c.queue.in_(empty_queues) & (tasks.c.sent_at < NOW - _RESEND_SECONDS)
    due = update(tasks).where(tasks.c.state == WAITING, or_(tasks.c.sent_at.is_(None), is_overdue))
    rows = connection.execute(due.values(sent_at=NOW).returning(tasks.c.id, tasks.c.queue))
    return sorted((task_id, queue) for task_id, queue in rows)

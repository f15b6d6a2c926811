"""The life of a row in `tasks`. A message only prompts a worker to claim one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, and_, exists, or_, select, update

from corpus.index.stage import Report, Unit
from corpus.ingest.pending import MAX_ATTEMPTS, MachineTrouble, record_death
from corpus.store.database import Database
from corpus.store.schema import DONE, FAILED, RUNNING, SPLIT, WAITING, tasks
from corpus.store.settings import tokenizer_settings
from corpus.store.text import storable
from corpus.workers.broker import INDEX, TOKENIZE
from corpus.workers.clock import NOW

TOKENIZING = "Tokenizing"
OPEN = tasks.c.state.in_([WAITING, RUNNING, FAILED])

Task = Row[*tuple[Any, ...]]

_NEW = {"state": WAITING, "attempts": 0}


class Holder(NamedTuple):
    """The process that runs a task."""

    worker: str
    pid: int

    def holds(self, task_id: int) -> ColumnElement[bool]:
        is_ours = and_(tasks.c.worker == self.worker, tasks.c.pid == self.pid)
        return and_(tasks.c.id == task_id, tasks.c.state == RUNNING, is_ours)


def add_batches(connection: Connection, batches: Sequence[list[int]]) -> None:
    rows = [{"unit": ids, "size": len(ids), "last_source_id": ids[-1]} for ids in batches]
    if rows:
        connection.execute(tasks.insert().values(queue=TOKENIZE, stage=TOKENIZING, **_NEW), rows)


def add_units(connection: Connection, stage: str, units: Sequence[Unit]) -> None:
    insert = tasks.insert().values(queue=INDEX, stage=stage, size=1, **_NEW)
    connection.execute(insert, [{"unit": unit} for unit in units])


def any_open(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(OPEN))))


def claim(database: Database, task_id: int, holder: Holder) -> Task | None:
    """None if it is taken or done. A claim whose answer was lost may be repeated."""
    is_free = or_(and_(tasks.c.id == task_id, tasks.c.state == WAITING), holder.holds(task_id))
    take = update(tasks).values(state=RUNNING, started_at=NOW, **holder._asdict())
    with database.write() as connection:
        tokenizer_settings(connection)  # refuses another version
        return connection.execute(take.where(is_free).returning(tasks)).first()


def finish(database: Database, task_id: int, holder: Holder, tally: Report) -> None:
    done = update(tasks).values(state=DONE, ended_at=NOW, tally=dict(tally))
    with database.write() as connection:
        connection.execute(done.where(holder.holds(task_id)))


def fail(database: Database, which: ColumnElement[bool], cause: str, died: bool = False) -> None:
    """Have running tasks tried again, a bounded number of times.

    A batch whose process died is split instead, since one of its files may be to blame.
    """
    query = select(tasks).where(tasks.c.state == RUNNING, which).with_for_update(skip_locked=True)
    with database.write() as connection:
        for task in connection.execute(query).all():
            state, error = WAITING if task.attempts + 1 < MAX_ATTEMPTS else FAILED, cause
            try:
                if died and task.queue == TOKENIZE:
                    add_batches(connection, record_death(database, task.unit, cause))
                    state = SPLIT
            except MachineTrouble as trouble:
                error = str(trouble)
            outcome = {"state": state, "error": storable(error), "attempts": task.attempts + 1}
            ended = update(tasks).values(sent_at=None, ended_at=NOW, **outcome)
            connection.execute(ended.where(tasks.c.id == task.id))


def release(connection: Connection, worker: str) -> None:
    """Give back the tasks of a worker that was told to stop, with no blame on any file."""
    held = update(tasks).where(tasks.c.state == RUNNING, tasks.c.worker == worker)
    connection.execute(held.values(state=WAITING, sent_at=None))

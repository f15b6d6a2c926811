"""What a worker's process does with a message."""

import logging
import os
from contextlib import suppress

from corpus.errors import CorpusError
from corpus.index.runner import run_unit
from corpus.index.stage import Report
from corpus.ingest.batch import process_batch
from corpus.store.database import Database
from corpus.store.settings import VersionError
from corpus.workers import ledger
from corpus.workers.broker import TOKENIZE, Broker
from corpus.workers.outage import outlast
from corpus.workers.schedule import advance, index_is_wanted

log = logging.getLogger("corpus")


def run_task(database: Database, broker: Broker, worker: str, task_id: int) -> None:
    """Claim a task, run it and record the outcome, waiting for the database if need be."""
    holder = ledger.Holder(worker, os.getpid())
    try:
        task = outlast(lambda: ledger.claim(database, task_id, holder), log.warning)
    except VersionError:
        return  # the worker is about to stop, and the task will be announced again
    if task is None:
        return
    try:
        tally = _run(database, task)
    except Exception as error:
        cause = str(error) if isinstance(error, CorpusError) else repr(error)
        died = isinstance(error, MemoryError)
        log.error("%s: %s", task.stage, cause, exc_info=not isinstance(error, CorpusError))
        outlast(lambda: ledger.fail(database, holder.holds(task_id), cause, died), log.warning)
        return
    outlast(lambda: ledger.finish(database, task_id, holder, tally), log.warning)
    with suppress(CorpusError):  # this only spares the next stage a wait for some worker's round
        with database.read() as connection:
            was_last = not ledger.any_open(connection)
        if was_last:
            advance(database, broker)


def _run(database: Database, task: ledger.Task) -> Report:
    if task.queue != TOKENIZE:
        return run_unit(database, task.stage, task.unit)
    process_batch(database, task.unit, index=index_is_wanted(database))
    return {}

"""Running a Celery worker."""

import gc
import os
import secrets
import signal
import socket
from collections.abc import Sequence
from typing import Any

from celery.worker import state

from corpus.cores import core_count
from corpus.errors import CorpusError, choice
from corpus.index.runner import STAGES
from corpus.progress import Progress
from corpus.store.database import Database
from corpus.store.settings import tokenizer_settings
from corpus.workers.broker import QUEUES, Broker
from corpus.workers.child import starting_children
from corpus.workers.upkeep import Upkeep

_POOL_CHECK_SECONDS = 0.5


def run_worker(
    database: Database,
    broker: Broker,
    concurrency: int | None,
    queues: Sequence[str],
    progress: Progress,
) -> None:
    """Serve until SIGTERM or Ctrl-C, or until the corpus changes to another tokenizer version."""
    queues = [choice("queue", name, QUEUES) for name in dict.fromkeys(queues or QUEUES)]
    concurrency = concurrency or core_count()
    with database.read() as connection:
        tokenizer_settings(connection)  # refuses another version
    # A restarted container has the same host name and process id, but must not inherit tasks.
    name = f"{socket.gethostname()[:40]}-{os.getpid()}-{secrets.token_hex(2)}"
    os.environ["PGAPPNAME"] = name  # by which others end its sessions, should it be lost
    database.close()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # until Celery takes over
    with (
        starting_children(database, broker, name),
        Upkeep(database, broker, name, queues, concurrency) as upkeep,
    ):
        for stage in STAGES:
            stage.warm_up()  # here, so that the processes inherit it or find it compiled
        worker = _celery_worker(broker, name, queues, concurrency)
        gc.freeze()  # a collection would copy every page that the processes share
        progress.say(f"Worker {name} serves {' and '.join(queues)}, {concurrency} at a time.")
        worker.start()
    if upkeep.refusal:
        raise upkeep.refusal
    if state.should_stop is None and state.should_terminate is None:  # no signal asked for it
        raise CorpusError("the worker stopped on an error, which is logged above")


def _celery_worker(broker: Broker, name: str, queues: Sequence[str], concurrency: int) -> Any:
    worker = broker.app.Worker(
        hostname=f"corpus@{name}",
        queues=queues,
        concurrency=concurrency,
        pool_cls="prefork",
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    # Left to itself, Celery takes up to five seconds to replace a process that died.
    worker.timer.call_repeatedly(_POOL_CHECK_SECONDS, lambda: worker.pool.maintain_pool())
    return worker

"""A worker's processes. Celery forks them, or on macOS starts each as a new interpreter.

So they inherit no objects: they import this module, and find their settings in the environment.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType

from celery import shared_task

from corpus.store.database import Database
from corpus.workers.broker import QUEUES, Broker
from corpus.workers.tasks import run_task

# Not in Celery's own settings, which it shows to anyone who can reach the broker.
_SETTINGS = "CORPUS_WORKER_SETTINGS"


@contextmanager
def starting_children(database: Database, broker: Broker, worker: str) -> Iterator[None]:
    """Processes that Celery starts meanwhile can run the tasks of this worker."""
    broker.app.conf.imports = [__name__]
    location = database.url.render_as_string(hide_password=False)
    os.environ[_SETTINGS] = json.dumps([location, broker.url, worker])
    # A new interpreter would first run the user's script again.
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
        del os.environ[_SETTINGS]


@cache
def _services(settings: str) -> tuple[Database, Broker, str]:
    location, broker_url, worker = json.loads(settings)
    return Database(location), Broker(broker_url), worker


def _task(task_id: int) -> None:
    run_task(*_services(os.environ[_SETTINGS]), task_id)


for _queue in QUEUES:
    shared_task(_task, name=_queue)

"""Redis, which carries nothing but the ids of rows in `tasks`. It may lose or repeat any."""

import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from corpus.errors import CorpusError
from corpus.store.database import Database, Location

QUEUES = TOKENIZE, INDEX = ("tokenize", "index")

_TIMEOUTS = {"socket_timeout": 3, "socket_connect_timeout": 3}
# Unless told, Celery accepts any certificate. Options in the URL take the place of this one.
_VERIFIED = {"ssl_cert_reqs": ssl.CERT_REQUIRED}


class BrokerError(CorpusError):
    """The broker is unreachable, or refuses us."""


class Broker:
    """A Redis URL, which is not touched until first used."""

    def __init__(self, url: str) -> None:
        self.url = url
        try:
            parts = urlsplit(url)
            self._name = f"{parts.scheme}://{parts.hostname}:{parts.port or 6379}{parts.path}"
            self._redis = redis.from_url(url, retry=Retry(NoBackoff(), 0), **_TIMEOUTS)
            # With a / ? or # left unescaped, part of the password would be printed as the address.
            is_readable = parts.hostname and "@" not in parts.path + parts.query + parts.fragment
        except ValueError:
            is_readable = False
        if not is_readable:
            raise CorpusError(
                "cannot read the broker's URL; set CORPUS_BROKER to redis://:PASSWORD@HOST:PORT/0, "
                "with any / ? or # in the password percent-encoded"
            )

    def __str__(self) -> str:
        """Its name without the password."""
        return self._name

    def lengths(self) -> dict[str, int]:
        """The messages in each queue, apart from those that workers have reserved."""
        with self._explaining_errors():
            return {queue: self._redis.llen(queue) for queue in QUEUES}

    def send(self, tasks: Iterable[tuple[int, str]]) -> None:
        """Announce tasks, each given as its id and queue."""
        from kombu.exceptions import OperationalError

        # Celery's pool of connections would try for ever.
        connection = self.app.connection_for_write(transport_options={"max_retries": 0})
        with self._explaining_errors(OperationalError), connection:
            producer = self.app.amqp.Producer(connection, auto_declare=False)
            for task_id, queue in tasks:
                self.app.send_task(queue, [task_id], queue=queue, producer=producer, retry=False)

    @cached_property
    def app(self) -> Any:
        """The Celery application. A task has the name of its queue."""
        from celery import Celery

        app = Celery("corpus", set_as_current=False, fixups=[])
        app.conf.update(
            broker_read_url=self.url,
            broker_write_url=self.url,
            broker_use_ssl=_VERIFIED if self.url.startswith("rediss:") else None,
            broker_transport_options=_TIMEOUTS,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            accept_content=["json"],
            task_ignore_result=True,
            # Messages are acknowledged on receipt, since lost work is found again in SQL.
            task_acks_late=False,
            worker_prefetch_multiplier=1,
            worker_send_task_events=True,  # for Flower
            worker_redirect_stdouts=False,
            worker_proc_alive_timeout=60,
        )
        return app

    @contextmanager
    def _explaining_errors(self, kind: type[Exception] = redis.RedisError) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, kind) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise BrokerError(
                f"broker {self}: {cause}; check CORPUS_BROKER and that Redis is running"
            ) from error


def open_broker(url: str, location: Location) -> Broker:
    """A broker that answers, for a database that workers can share."""
    broker, database = Broker(url), Database(location)
    if database.is_sqlite:
        raise CorpusError(
            f"workers cannot share the SQLite file {database}, which takes one writer on one "
            "machine; set CORPUS_DB to a postgresql:// URL, or unset CORPUS_BROKER to work locally"
        )
    broker.lengths()
    return broker

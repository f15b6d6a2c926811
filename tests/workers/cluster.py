"""Real workers on private servers, and a way to hold them in mid-batch."""

import os
import signal
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import psycopg
import redis

from corpus import Corpus
from corpus.store import schema
from tests.corpora import content, query, wait_until
from tests.postgres import PASSWORD, find_program, free_port

LEASE_SECONDS = 4
INDEX_TABLES = (
    *("pattern_reuse", "bag_reuse", "rhythm_reuse", "progression_reuse"),
    *("song_tallies", "chords", "keys", "sections"),
)


def indexed_content(corpus):
    """Families and splits are columns of `songs`."""
    counts = {name: Counter(query(corpus, f"SELECT * FROM {name}")) for name in INDEX_TABLES}
    return content(corpus) | counts


def eventually(condition):
    """For conditions that cost a query."""
    wait_until(lambda: condition() or time.sleep(0.1))


class RedisServer:
    """It keeps nothing over a restart, unless its command says so."""

    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.from_url(self.url)

    def start(self, command=None):
        usual = ["redis-server", "--port", str(self.port), "--requirepass", PASSWORD, "--save", ""]
        program, *arguments = command or usual
        find_program(program, "redis-server")
        words = [program, *arguments, "--bind", "127.0.0.1"]
        self._process = subprocess.Popen(words, cwd=self._folder, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def stop(self):
        self._process.kill()
        self._process.wait()

    @property
    def pid(self):
        return self._process.pid

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()


class Cluster:
    """Workers are slow to start, so the tests share them and empty the database instead."""

    def __init__(self, postgres, folder):
        self.postgres, self.redis = postgres, RedisServer(folder)
        self.url = postgres.new_database()
        self.corpus = Corpus(self.url, broker=self.redis.url)
        self.trouble = folder / "trouble"  # see `launch.py`
        self.workers = []
        self._commands = []

    def start(self, *arguments, **options):
        environment = os.environ | {
            "CORPUS_DB": self.url,
            "CORPUS_BROKER": self.redis.url,
            "CORPUS_LEASE_SECONDS": str(LEASE_SECONDS),
            "TROUBLE": str(self.trouble),
            "TMPDIR": str(self.trouble.parent),  # a killed worker leaves Celery's folder behind
        }
        words = [sys.executable, Path(__file__).with_name("launch.py"), *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen(
            words, env=environment, text=True, start_new_session=True, **options
        )
        self._commands.append(process)
        return process

    def have_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) > count:
            worker = self.workers.pop()
            worker.terminate()
            assert worker.wait(60) == 0
        while len(self.workers) < count:
            self.workers.append(self.start("worker", "--concurrency", 1, stdout=None, stderr=None))
        wait_until(lambda: all(w.poll() or children(w.pid) for w in self.workers), seconds=300)
        assert not any(worker.poll() for worker in self.workers)

    def empty(self):
        self._kill(process for process in self._commands if process not in self.workers)
        self.trouble.unlink(missing_ok=True)
        self.corpus.migrate()
        tables = [t for t in schema.metadata.tables.values() if not t.is_view]
        kept = [schema.workers]
        self.execute(";".join(f"DELETE FROM {table.name}" for table in tables if table not in kept))

    def close(self):
        self._kill(self._commands)
        self.corpus.close()

    def execute(self, sql):
        with psycopg.connect(self.url) as connection:
            connection.execute(sql)

    def query(self, sql):
        return query(self.corpus, sql)

    def running(self):
        """The processes that hold tasks."""
        return [pid for (pid,) in self.query("SELECT pid FROM tasks WHERE state = 'running'")]

    @contextmanager
    def locked(self, table):
        connection = psycopg.connect(self.url)
        try:
            connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield
        finally:
            connection.close()

    def wait_for_blocked(self, table, count):
        blocked = f"SELECT 1 FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
        eventually(lambda: len(self.query(blocked)) >= count)

    @contextmanager
    def in_mid_ingest(self, *arguments):
        """Both workers are stuck with a batch half written, and more batches are waiting."""
        with self.locked("cells"):
            ingest = self.start("ingest", *arguments)
            self.wait_for_blocked("cells", 2)
            yield ingest

    @contextmanager
    def in_mid_reading(self, *paths):
        """The ingest has stored these files, and is stuck on an archive after them."""
        archive = self.trouble.with_name("empty.zip")
        zipfile.ZipFile(archive, "w").close()
        with self.locked("archives"):
            ingest = self.start("ingest", *paths, archive)
            self.wait_for_blocked("archives", 1)
            yield ingest

    def wait_until_idle(self):
        eventually(lambda: not self.query("SELECT id FROM runs"))

    @staticmethod
    def _kill(processes):
        for process in processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.communicate()


def children(pid):
    return [*map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def succeed(process):
    """A command's output and messages."""
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    assert PASSWORD not in output + messages
    return output, messages


def wait_to_hear(process, message):
    """A command that waits writes a line every ten seconds, so this cannot hang."""
    assert any(message in line for line in islice(process.stderr, 6))

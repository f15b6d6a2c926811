"""Corpus inside other programs. None of these scripts has a `__main__` guard."""

import signal
import subprocess
import sys

import psutil
import pytest

from examples.compose import write_examples
from tests.corpora import tune, wait_until, write_files

BUSY_THREAD = """
import sqlite3, threading

def keep_sqlite_busy():
    query = "WITH n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n) SELECT max(hex(i)) FROM n"
    sqlite3.connect(":memory:").execute(query)

threading.Thread(target=keep_sqlite_busy, daemon=True).start()
"""

NOTEBOOK = """
import os, sys
from pathlib import Path
from corpus import Corpus, CorpusError
from corpus.progress import Progress

class Stages(Progress):
    seen = set()

    def update(self, stage, done, total):
        self.seen.add(stage)

os.register_at_fork(before=lambda: print("forked"))
with Corpus("corpus.db", Stages()) as corpus:
    print(corpus.ingest(Path("midi").glob("*.mid")).ok, "Tokenizing" in Stages.seen)
    print(corpus.song_ids(), corpus.verify(), bool(corpus.export("out").written))
    with next(Path("midi").glob("*.mid")).open("rb") as file:
        print(corpus.ingest(file).duplicate)
    try:
        corpus.remove(99)
    except CorpusError as error:
        print(str(error)[:7])
"""

POOL = """
import multiprocessing
from corpus import Corpus

def check(corpus):
    return corpus.ingest("midi", jobs=2).ok, corpus.verify(jobs=1).checked

with Corpus("corpus.db") as corpus, multiprocessing.get_context("fork").Pool(1) as pool:
    corpus.migrate()
    print(pool.map(check, [corpus]), corpus.song_ids())
"""

WAITING = """
from corpus import Corpus

with Corpus("corpus.db") as corpus:
    corpus.migrate()
    with corpus.database.write():  # for which the other process then waits
        corpus.retry()
"""

OTHER_SQLITE = """
import sys, pysqlite3
sys.modules["sqlite3"] = pysqlite3
from corpus import Corpus

corpus = Corpus("corpus.db")
summary = corpus.ingest("examples")
print(summary.song_count, corpus.verify().faults, len(list(corpus.sql("SELECT 1"))))
"""

UNCHANGED = """
import gc, logging, os, signal, sys, warnings
import numba, numpy, sqlalchemy
from numba.core import event

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    listeners = {kind: list(found) for kind, found in event._registered.items() if found}
    python = gc.get_threshold(), gc.get_freeze_count(), logging.root.handlers[:], sys.path[:]
    return dict(os.environ), handlers, python, numpy.geterr(), numba.config.CACHE_DIR, listeners

before = state()
import corpus
corpus.tokenize("midi/0.mid")
unclosed = corpus.Corpus("corpus.db")
unclosed.ingest("midi")
unclosed.verify()
assert state() == before
"""


@pytest.fixture
def start(tmp_path):
    def start(script):
        files = {f"midi/{n}.mid": tune(n) for n in range(3)} | {"script.py": script.encode()}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        folder = write_files(tmp_path, files)
        return subprocess.Popen([sys.executable, "script.py"], cwd=folder, text=True, **pipes)

    return start


def output(process):
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    return printed


def test_beside_a_thread_that_uses_sqlite(start):
    expected = "3 True\n[1, 2, 3] Verification(checked=3, faults=[]) True\n1\nno song\n"
    assert output(start(BUSY_THREAD + NOTEBOOK)) == expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_program_with_threads_leaves_no_process_behind(start, tmp_path, stop):
    def has_opened_it(child):
        return any(file.path.endswith("corpus.db") for file in child.open_files())

    with start(BUSY_THREAD + WAITING) as process:
        wait_until(lambda: any(map(has_opened_it, psutil.Process(process.pid).children())))
        process.send_signal(stop)
        process.communicate()  # returns once nobody holds the pipes
    assert process.returncode == -stop


def test_in_a_worker_of_multiprocessing(start):
    assert output(start(POOL)) == "[(3, 3)] [1, 2, 3]\n"


def test_with_another_sqlite_swapped_in(start, tmp_path):
    pytest.importorskip("pysqlite3", reason="it is built for few platforms")
    count = len(write_examples(tmp_path / "examples"))
    assert output(start(OTHER_SQLITE)) == f"{count} [] 1\n"


def test_the_rest_of_the_process_is_as_it_was_and_one_file_is_left(start, tmp_path):
    output(start(UNCHANGED))
    assert [file.name for file in tmp_path.glob("corpus.db*")] == ["corpus.db"]

"""The `corpus` command with small batches, and workers that a marked file can harm.

While the file named by $TROUBLE exists, it says what reading a marked file does.
$START_METHOD says how a worker starts its processes. Like many scripts, this has no main guard.
"""

import os
import resource
import signal
import sys
from pathlib import Path

import billiard
import psutil

from corpus.cli.main import run
from corpus.ingest import pending, register


def be_vulnerable():
    from corpus import pipeline
    from corpus.ingest import batch

    read, trouble = pipeline.read_midi, Path(os.environ["TROUBLE"])

    def read_or_suffer(data, **options):
        if b"Marked" in data and trouble.exists():
            if trouble.read_text() == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            if trouble.read_text() == "no memory":
                raise MemoryError
            raise OSError(trouble.read_text())
        return read(data, **options)

    def check_or_suffer():
        if trouble.exists() and trouble.read_text() == "no memory":
            resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms, -1))
        try:
            pipeline.check_machine()
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))

    pipeline.read_midi, batch.check_machine = read_or_suffer, check_or_suffer


pending.SONGS_PER_BATCH = 5
register._FILES_PER_COMMIT = 20
if sys.argv[1] == "worker":
    billiard.set_start_method(os.environ.get("START_METHOD", "fork"))
    be_vulnerable()
run()

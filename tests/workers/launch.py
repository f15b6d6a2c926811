"""The `corpus` command with small batches, and workers that a marked file can harm.

While the file named by $TROUBLE exists, it says what reading a marked file does.
"""

import os
import signal
import sys
from pathlib import Path

from corpus.cli.main import run
from corpus.ingest import pending, register


def be_vulnerable():
    from corpus import pipeline

    read, trouble = pipeline.read_midi, Path(os.environ["TROUBLE"])

    def read_or_suffer(data):
        if b"Marked" in data and trouble.exists():
            if trouble.read_text() == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(trouble.read_text())
        return read(data)

    pipeline.read_midi = read_or_suffer


pending.SONGS_PER_BATCH = 5
register._FILES_PER_COMMIT = 20
if sys.argv[1] == "worker":
    be_vulnerable()
run()

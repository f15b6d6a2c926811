"""Run whole `corpus` commands as a user would, and measure them."""

import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from corpus import Corpus
from corpus.ingest.discover import discover

COMMAND = Path(sys.executable).with_name("corpus")
_SECONDS_PER_SAMPLE = 0.25
_SQL_PAGE = Path(__file__).parents[1] / "docs" / "sql.md"


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all its processes together, with shared pages counted once


def midi_files(folder: Path) -> list[Path]:
    return [Path(entry.location) for entry in discover([folder]) if not entry.is_archive]


def run_corpus(database: Path | str, *arguments: object, weigh: bool = True) -> Run:
    """To `weigh` it is to sample its memory, which takes a few percent of the cores."""
    command = [COMMAND, "--db", database, *arguments]
    samples, has_ended = [0], threading.Event()

    def sample(pid: int) -> None:
        while weigh and not has_ended.wait(_SECONDS_PER_SAMPLE):
            with suppress(psutil.Error):
                processes = [parent := psutil.Process(pid), *parent.children(recursive=True)]
                samples.append(sum(process.memory_full_info().pss for process in processes))

    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=errors)
        threading.Thread(target=sample, args=[process.pid]).start()
        process.wait()
        seconds = time.perf_counter() - start
        has_ended.set()
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{arguments} failed:\n{errors.read()}")
    return Run(seconds, max(samples) / 1e6)


def time_queries(database: Path) -> dict[str, Run]:
    """The commands that should feel instant at any size."""
    with Corpus(database) as corpus:
        ids = corpus.song_ids()
    song = ids[len(ids) // 2]
    reuse = "SELECT * FROM pattern_reuse ORDER BY song_count DESC LIMIT 10"
    queries = {
        "--help": ["--help"],
        "songs": ["songs"],
        "songs --filter pop": ["songs", "--filter", "pop"],
        "show": ["show", song],
        "stats": ["stats"],
        "patterns": ["patterns"],
        "search, a pattern": ["search", "s_0 t_0.00 ts_1.50 ts_0.50 ts_1.50"],
        "search, a passage": ["search", "--song", song, "--measures", "16-19"],
        "search, a whole song": ["search", "--song", song],
        "search, chords": ["search", "I V vi IV"],
        "patterns --kind chords": ["patterns", "--kind", "chords"],
        "stats transitions": ["stats", "transitions"],
        "sql, on pattern_reuse": ["sql", reuse],
    }
    runs = {name: run_corpus(database, *arguments) for name, arguments in queries.items()}
    documented = re.findall(r"```sql\n(.*?)```", _SQL_PAGE.read_text(), re.DOTALL)
    slowest = max(run_corpus(database, "sql", "--", query) for query in documented)
    return runs | {"sql, the slowest in its manual": slowest}

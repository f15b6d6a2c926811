"""The four exports from sources, beside pretty_midi: python -m benchmarks.kinds FOLDER...

Each is a whole process on one core, start-up included, with the corpus already ingested and the
kernels compiled. pretty_midi only reads the same songs' files.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import COMMAND
from corpus import Corpus

MEASURED_KINDS = ("voices", "deepbach", "pianoroll", "features")
_READ = """
import contextlib, sys, pretty_midi
for path in sys.stdin.read().split("\\0"):
    with contextlib.suppress(Exception):  # it refuses a few files in a hundred
        pretty_midi.PrettyMIDI(path)
"""


def timed(command: list[str | Path], text: str = "") -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    clock_before, cpu_before = time.perf_counter(), cpu()
    subprocess.run(command, input=text, text=True, check=True, capture_output=True)
    return time.perf_counter() - clock_before, cpu() - cpu_before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    with tempfile.TemporaryDirectory() as name:
        database, out = Path(name, "corpus.db"), Path(name, "export")
        with Corpus(database) as corpus:
            corpus.ingest(folders)
            paths = [path for (path,) in corpus.songs(columns=["path"]).values]
        theirs = timed([sys.executable, "-W", "ignore", "-c", _READ], "\0".join(paths))
        print(f"{len(paths):,} songs\n{'':12}{'seconds':>9}{'of CPU':>9}{'faster':>9}{'by CPU':>9}")
        print(f"{'pretty_midi':12}{theirs[0]:9.1f}{theirs[1]:9.1f}", flush=True)
        command = [COMMAND, "--db", database, "export", "-j", "1"]
        for kind in MEASURED_KINDS:
            clock, cpu = timed([*command, "--as", kind, "--out", out])
            print(f"{kind:12}{clock:9.1f}{cpu:9.1f}{theirs[0] / clock:9.1f}{theirs[1] / cpu:9.1f}")
            shutil.rmtree(out)


if __name__ == "__main__":
    main()

"""Time the explorer's pages: python -m benchmarks.pages DATABASE [--during-ingest-of FOLDER]

That ingest adds its songs to the database. Each page's slowest answer is reported, and the first
ones count.
"""

import argparse
import itertools
import re
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from urllib.request import urlopen

from benchmarks.commands import COMMAND
from corpus import Corpus

_ROUNDS = 10
_PAGES = (
    "/",
    "/songs",
    "/songs?q=love&sort=-tempo",
    "/songs?filter=pop&page=20",
    "/songs/{song}",
    "/songs/{song}/notes.json",
    "/files",
    "/patterns",
    "/patterns?kind=grooves",
    "/patterns/{pattern}",
    "/queues",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("--during-ingest-of", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    with Corpus(arguments.database) as corpus:
        songs = itertools.cycle(corpus.song_ids()[::97])
        patterns = itertools.cycle([row[0] for row in corpus.patterns().values])
    command = [COMMAND, "--db", arguments.database]
    slowest: dict[str, float] = defaultdict(float)
    started = time.perf_counter()
    with subprocess.Popen([*command, "serve", "--port=0"], stderr=subprocess.PIPE) as server:
        try:
            found = (re.search(rb"http://[^/]+", line) for line in server.stderr or ())
            address = next(filter(None, found))[0].decode()
            print(f"Started in {time.perf_counter() - started:.1f} s")
            folder = arguments.during_ingest_of
            ingest = folder and subprocess.Popen([*command, "ingest", folder])
            rounds = 0
            while ingest.poll() is None if ingest else rounds < _ROUNDS:
                choices, rounds = {"song": next(songs), "pattern": next(patterns)}, rounds + 1
                for page in _PAGES:
                    started = time.perf_counter()
                    with urlopen(address + page.format(**choices)) as response:
                        response.read()
                    slowest[page] = max(slowest[page], time.perf_counter() - started)
        finally:
            server.terminate()
    for page, seconds in slowest.items():
        print(f"{page:32}{1000 * seconds:6.0f} ms")


if __name__ == "__main__":
    main()

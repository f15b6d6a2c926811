"""Time the explorer's pages: python -m benchmarks.pages DATABASE [--during-ingest-of FOLDER]

That ingest adds its songs to the database. Each page's slowest answer is reported, and the first
ones count. So is the longest wait for its figures, where it first answers that it is counting.
"""

import argparse
import itertools
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from http import HTTPStatus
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
    "/songs/{song}/drawing.json",
    "/songs/{song}/passage?measures=0",
    "/songs/{song}/notes.json",
    "/files",
    "/patterns",
    "/patterns?kind=grooves",
    "/patterns/{pattern}",
    "/queues",
    "/search?chords=I+V+vi+IV",
    "/search?notes=E4+E4+F4+G4+G4+F4+E4+D4",
    "/search?song={song}",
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
    longest_wait: dict[str, float] = defaultdict(float)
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
                    answers = list(_answers(address + page.format(**choices)))
                    slowest[page] = max(slowest[page], *answers)
                    longest_wait[page] = max(longest_wait[page], sum(answers))
        finally:
            server.terminate()
    for page, seconds in slowest.items():
        print(f"{page:40}{1000 * seconds:6.0f} ms, {longest_wait[page]:5.2f} s to its figures")


def _answers(address: str) -> Iterator[float]:
    """The seconds that each takes, until one is the page itself."""
    status = HTTPStatus.ACCEPTED
    while status == HTTPStatus.ACCEPTED:
        started = time.perf_counter()
        with urlopen(address) as response:
            response.read()
        status = response.status
        yield time.perf_counter() - started


if __name__ == "__main__":
    main()

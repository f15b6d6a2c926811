"""Decoded songs against their sources, beside MidiTok's: python -m benchmarks.expression FOLDER

mido reads both files. The words were designed on artists whose names have an even CRC, so this
takes the others.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from symusic import Score

import corpus
from benchmarks.commands import midi_files
from benchmarks.remi import default_remi, shortest_expressive_remi
from benchmarks.sounding import compare
from corpus.pool import parallel_map

_SHARES = {"velocity": "notes", "length": "unpedalled", "program": "notes", "timing": "songs"}


def ours(source: bytes) -> bytes:
    return corpus.decode(corpus.tokenize(source, expression=True)).to_midi()


def through(remi: Any) -> Callable[[bytes], bytes]:
    return lambda source: remi.decode(remi.encode(Score.from_midi(source))).dumps_midi()


def judge(round_trip: Callable[[bytes], bytes], files: list[Path]) -> Counter[str]:
    def one(path: Path) -> Counter[str]:
        source = path.read_bytes()
        # symusic raises these for the files that it refuses.
        with suppress(corpus.RejectedFile, RuntimeError, ValueError):
            return compare(source, round_trip(source))
        return Counter()

    one(files[0])
    return sum(parallel_map(one, files), Counter())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=10, help="take every Nth file; default: 10")
    parser.add_argument("--ours-only", action="store_true")
    arguments = parser.parse_args()
    files = [f for f in midi_files(arguments.folder) if zlib.crc32(f.parent.name.encode()) % 2]
    ways = {"corpus": ours}
    if not arguments.ours_only:
        ways["REMI, default"] = through(default_remi())
        ways["REMI, with programs and tempos"] = through(shortest_expressive_remi())
    print(f"{'':32}{'songs':>10}", *(f"{name:>9}" for name in _SHARES))
    for name, round_trip in ways.items():
        counts = judge(round_trip, files[:: arguments.every])
        shares = (counts[right] / counts[among] for right, among in _SHARES.items())
        print(f"{name:32}{counts['songs']:10}", *(f"{share:9.2%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()

"""Ingest and query at the size of Lakh: python -m benchmarks.scale FOLDER SCRATCH

SCRATCH receives the varied files and the databases, about 20 GB. They are left there.
"""

import argparse
import math
import random
from pathlib import Path

from benchmarks.commands import Run, midi_files, run_corpus, time_queries
from benchmarks.varied import write_varied
from corpus import Corpus

_ADDED_SONGS = 100
_COUNTS = (
    """SELECT count(*), count(DISTINCT family_id), (SELECT count(*) FROM patterns) FROM songs"""
)


def counts(database: Path) -> tuple[int, ...]:
    """Songs, families and distinct patterns."""
    with Corpus(database) as corpus:
        return tuple(next(iter(corpus.sql(_COUNTS).values)))


def report(name: str, run: Run) -> None:
    print(f"{name:32}{run.seconds:9.2f} s{run.megabytes:7.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--files", type=int, default=178_000)
    arguments = parser.parse_args()
    folder, scratch = arguments.folder, arguments.scratch
    scratch.mkdir(parents=True)
    half, sample, full = (scratch / f"{name}.db" for name in ("half", "sample", "full"))

    files = midi_files(folder)
    with Corpus(half) as corpus:
        corpus.ingest(random.Random(0).sample(files, len(files) // 2))
    small = run_corpus(sample, "ingest", folder)
    report("ingest of the sample", small)
    write_varied(folder, scratch / "varied", arguments.files)
    large = run_corpus(full, "ingest", scratch / "varied")
    report("ingest at full size", large)

    (few, *at_half), (more, *at_sample), (most, *at_full) = map(counts, (half, sample, full))
    print(f"Cost per song: {large.seconds / most / (small.seconds / more):.2f} x the sample's")
    for name, low, high, found in zip(
        ("families", "patterns"), at_half, at_sample, at_full, strict=True
    ):
        power = math.log(high / low, more / few)
        expected = high * (most / more) ** power
        print(f"Real {name} grow as songs ** {power:.2f}: {expected:,.0f} expected, {found:,} made")
    midi_bytes = sum(path.stat().st_size for path in midi_files(scratch / "varied"))
    size = full.stat().st_size
    print(f"Database: {size / 1e9:.1f} GB, {size / midi_bytes:.2f} x the MIDI files")

    write_varied(folder, scratch / "added", _ADDED_SONGS, first_round=arguments.files)
    report(f"ingest of {_ADDED_SONGS} more", run_corpus(full, "ingest", scratch / "added"))
    with Corpus(full) as corpus:
        query = "SELECT split, count(*) FROM songs GROUP BY split"
        print("Splits:", dict(map(tuple, corpus.sql(query).values)))
    report("ingest, again", run_corpus(full, "ingest", scratch / "varied"))
    for name, run in time_queries(full).items():
        report(name, run)
    report("export", run_corpus(full, "export", "--out", scratch / "export"))


if __name__ == "__main__":
    main()

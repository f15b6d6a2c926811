"""Time corpus beside MidiTok on a folder of MIDI files: python -m benchmarks.speed FOLDER"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import corpus
from benchmarks.commands import Run, midi_files, run_corpus, time_queries
from benchmarks.remi import onsets_only_remi

_SINGLE_FILES = 200


_remi = cache(onsets_only_remi)


def _tokenize_with_miditok(path: Path, programs: bool = False) -> None:
    with suppress(Exception):  # it refuses about one file in a hundred, in several ways
        _remi(programs)(path)


def miditok_seconds(files: list[Path], jobs: int, programs: bool) -> float:
    """Tokenizing alone: its start-up is not counted, and it keeps no result."""
    _remi(programs)
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        start = time.perf_counter()
        pool.map(partial(_tokenize_with_miditok, programs=programs), files, chunksize=16)
        return time.perf_counter() - start


def warm_seconds(tokenize: Callable[[Path], object], files: list[Path]) -> float:
    with suppress(corpus.CorpusError):
        tokenize(files[0])
    start = time.perf_counter()
    for path in files:
        with suppress(corpus.CorpusError):
            tokenize(path)
    return (time.perf_counter() - start) / len(files)


def time_bulk_commands(folder: Path, scratch: Path, jobs: int, weigh: bool) -> dict[str, Run]:
    run = partial(run_corpus, weigh=weigh)
    workers = ("--jobs", str(jobs))
    plain, full = scratch / "plain.db", scratch / "full.db"
    runs = {
        "ingest --no-index": run(plain, "ingest", folder, "--no-index", *workers),
        "index": run(plain, "index", *workers),
        "ingest": run(full, "ingest", folder, *workers),
        "ingest, again": run(full, "ingest", folder, *workers),
        "verify": run(full, "verify", *workers),
    }
    for number, options in enumerate([(), ("--context", "2048"), ("--context", "512")]):
        out = ("--out", scratch / f"export{number}")
        runs[" ".join(["export", *options])] = run(full, "export", *options, *out, *workers)
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    files = midi_files(arguments.folder)

    # The first round fills the caches and weighs. In the others, MidiTok runs in turn with us,
    # since a shared machine's speed drifts.
    rounds, their_rounds = [], []
    for number in range(1 + arguments.repeats):
        with tempfile.TemporaryDirectory() as name:
            runs = time_bulk_commands(arguments.folder, Path(name), arguments.jobs, not number)
            rounds.append(runs | time_queries(Path(name, "full.db")))
            size = Path(name, "full.db").stat().st_size
        their_rounds.append(miditok_seconds(files, arguments.jobs, programs=not number))
    (weighed, *timed), with_programs = rounds, their_rounds[0]
    theirs = statistics.median(their_rounds[1:])

    print(f"{len(files):,} files, {arguments.jobs} processes")
    print(f"MidiTok: {theirs:.1f} s, on which the ratios rest; {with_programs:.1f} s with programs")
    print(f"{'':32}{'seconds':>9}{'x MidiTok':>11}{'peak MB':>9}")
    for command, (_, megabytes) in weighed.items():
        seconds = statistics.median(runs[command].seconds for runs in timed)
        ratio = f"{theirs / seconds:.1f}" if command in runs else ""
        print(f"{command:32}{seconds:9.2f}{ratio:>11}{megabytes:9.0f}")
    print(f"Database: {size / sum(path.stat().st_size for path in files):.2f} x the MIDI files")

    sample = files[:: max(1, len(files) // _SINGLE_FILES)]
    ours, theirs = (
        warm_seconds(each, sample) for each in (corpus.tokenize, _tokenize_with_miditok)
    )
    print(f"corpus.tokenize, warm: {1000 * ours:.2f} ms a file, {theirs / ours:.1f} x MidiTok")


if __name__ == "__main__":
    main()

"""Time corpus beside MidiTok on a folder of MIDI files: python -m benchmarks.speed FOLDER"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import corpus
from benchmarks.commands import Run, midi_files, run_corpus, time_queries
from benchmarks.remi import default_remi, onsets_only_remi

_SINGLE_FILES = 200


_ONSETS, _DEFAULT = "onsets only", "default settings"
_REMIS = {_ONSETS: onsets_only_remi(programs=False), _DEFAULT: default_remi()}


def _tokenize_with_miditok(setting: str, path: Path) -> None:
    with suppress(Exception):  # it refuses about one file in a hundred, in several ways
        _REMIS[setting](path)


def miditok_seconds(files: list[Path], jobs: int, setting: str) -> float:
    """Tokenizing alone: its start-up is not counted, and it keeps no result."""
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        start = time.perf_counter()
        pool.map(partial(_tokenize_with_miditok, setting), files, chunksize=16)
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
    windows = ("--context", "2048")
    exports = [(), windows, ("--context", "512"), ("--expression",), ("--expression", *windows)]
    for number, options in enumerate(exports):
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
        if number:
            their_rounds.append({s: miditok_seconds(files, arguments.jobs, s) for s in _REMIS})
    weighed, *timed = rounds
    theirs = {s: statistics.median(each[s] for each in their_rounds) for s in _REMIS}

    print(f"{len(files):,} files, {arguments.jobs} processes")
    print("MidiTok:", "; ".join(f"{seconds:.1f} s with {s}" for s, seconds in theirs.items()))
    print(f"{'':40}{'seconds':>9}{'x MidiTok':>11}{'peak MB':>9}")
    for command, (_, megabytes) in weighed.items():
        seconds = statistics.median(runs[command].seconds for runs in timed)
        setting = _DEFAULT if "--expression" in command else _ONSETS
        ratio = f"{theirs[setting] / seconds:.1f}" if command in runs else ""
        print(f"{command:40}{seconds:9.2f}{ratio:>11}{megabytes:9.0f}")
    print(f"Database: {size / sum(path.stat().st_size for path in files):.2f} x the MIDI files")

    sample = files[:: max(1, len(files) // _SINGLE_FILES)]
    for expression, setting in (False, _ONSETS), (True, _DEFAULT):
        ours = warm_seconds(partial(corpus.tokenize, expression=expression), sample)
        ratio = f"{warm_seconds(partial(_tokenize_with_miditok, setting), sample) / ours:.1f}"
        print(f"corpus.tokenize({expression=}), warm: {1000 * ours:.2f} ms, {ratio} x MidiTok")


if __name__ == "__main__":
    main()

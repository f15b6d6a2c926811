"""Ids per note beside MidiTok's, on a folder of MIDI files: python -m benchmarks.sequences FOLDER

Notes are the source files' note-ons. Merges are fitted on train songs and measured on test songs.
REMI is not cut into windows, which could only lengthen it, and files that it refuses are left out
of its figures.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from symusic import Score

from benchmarks.remi import default_remi, onsets_only_remi, shortest_expressive_remi
from corpus import Corpus
from corpus.pool import parallel_map
from corpus.store.bulk import chunks

_BPE_SIZE = 8_192
_REMI_TRAIN_SONGS = 1_000  # about three times the ids that our merges are fitted on

File = tuple[Path, int]  # with its number of notes


def ours(corpus: Corpus, out: Path, **options: Any) -> float:
    splits = corpus.export(out, **options).manifest.splits.values()
    return sum(s.counts["ids"] for s in splits) / sum(s.counts["notes"] for s in splits)


def files_of(corpus: Corpus, splits: str) -> list[File]:
    query = f"SELECT path, note_count FROM songs WHERE split IN ({splits}) ORDER BY md5"
    return [(Path(path), notes) for path, notes in corpus.sql(query).values]


def sizes(remi: Any, files: list[File]) -> Iterator[tuple[int, int]]:
    """The ids and notes of each file that MidiTok takes."""
    for path, notes in files:
        with suppress(Exception):  # it refuses about one file in a hundred, in several ways
            tokens = remi(Score(path))
            yield sum(map(len, tokens if isinstance(tokens, list) else [tokens])), notes


def theirs(remi: Any, files: list[File]) -> float:
    found = parallel_map(lambda some: list(sizes(remi, some)), chunks(files, 64))
    ids, notes = zip(*(pair for pairs in found for pair in pairs), strict=True)
    return sum(ids) / sum(notes)


def theirs_after_bpe(remi: Any, train: list[File], test: list[File]) -> float:
    remi.train(_BPE_SIZE, files_paths=[path for path, _ in train[:_REMI_TRAIN_SONGS]])
    ids, notes = zip(*sizes(remi, test), strict=True)
    return sum(ids) / sum(notes)


def report(name: str, our_figure: float, their_figure: float) -> None:
    ratio = our_figure / their_figure
    print(f"{name:40}{our_figure:8.3f}{their_figure:8.3f}{ratio:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name, Corpus(Path(name, "corpus.db")) as corpus:
        corpus.ingest(folder)
        train, test = files_of(corpus, "'train'"), files_of(corpus, "'test'")
        every = files_of(corpus, "'train', 'validation', 'test'")
        print(f"{'ids per note':40}{'corpus':>8}{'REMI':>8}{'ratio':>8}")
        for expression, make in (False, onsets_only_remi), (True, shortest_expressive_remi):
            remi, kind = theirs(make(), every), "expression" if expression else "onsets"
            for context in (None, 2_048, 512):
                out = Path(name, f"{kind}-{context}")
                figure = ours(corpus, out, context=context, expression=expression)
                report(f"{kind}, {context or 'whole songs'}", figure, remi)
            out = Path(name, f"{kind}-bpe")
            figure = ours(corpus, out, split="test", bpe=_BPE_SIZE, expression=expression)
            remi = theirs_after_bpe(make(programs=False), train, test)
            report(f"{kind}, test songs after BPE {_BPE_SIZE:,}", figure, remi)
        print(f"REMI with MidiTok's default settings: {theirs(default_remi(), every):.3f}")


if __name__ == "__main__":
    main()

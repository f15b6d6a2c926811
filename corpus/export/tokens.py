"""The `tokens` kind: whole songs or windows, in base ids or with merges.

Whole songs are copied from the database, so Numba is imported only where there is more to do.
"""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from corpus.arrays import Ids
from corpus.errors import CorpusError
from corpus.export.bpe import MAX_SIZE, TOKENIZER, Vocabulary, fit_merges
from corpus.export.kind import Batch, Column, Converter, Files, Kind, Row
from corpus.export.selection import Song, shuffled
from corpus.export.stored_ids import stored_ids
from corpus.export.window import MIN_CONTEXT, Window
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import KINDS, known_kinds

_SONGS_FOR_MERGES = 4_096


@dataclass(frozen=True)
class Tokens(Kind):
    context: int | None = None
    overlap: int = 0  # measures
    bpe: int | None = None
    references: Collection[str] = KINDS  # or "all", "none", or names with commas between

    containers: ClassVar = ("parquet", "jsonl", "flat")

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", known_kinds(self.references))
        if self.context is not None and self.context < MIN_CONTEXT:
            raise CorpusError(
                f"a context of {self.context} is too small; the least is {MIN_CONTEXT}"
            )
        if self.overlap < 0 or (self.overlap and not self.context):
            raise CorpusError("an overlap is a number of measures, and needs a context")
        if self.bpe is not None and not v.SIZE < self.bpe <= MAX_SIZE:
            raise CorpusError(
                f"the BPE size includes {v.SIZE:,} base ids; give {v.SIZE + 1} to {MAX_SIZE}"
            )

    def columns(self) -> dict[str, Column]:
        words = {"tokens": Column("str")} if self.container == "jsonl" else {}
        return {
            "first_measure": Column("int32"),
            "measure_count": Column("int32"),
            "first_step": Column("int32"),
            "channels": Column("int32", (None,)),
            **words,
            "input_ids": Column("int32", (None,)),
        }

    @property
    def learns(self) -> bool:
        return self.bpe is not None

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        files = {TOKENIZER: self._fit_merges(train, self.bpe, progress)} if self.bpe else {}
        names = Vocabulary(files.get(TOKENIZER)).names()
        if self.bpe and len(names) < self.bpe:
            progress.say(f"The train songs repeat enough for only {len(names):,} ids.")
        numbered = {name: token for token, name in enumerate(names)}
        return files | {"vocabulary.json": json.dumps(numbered, indent=0).encode()}

    def converter(self, files: Files) -> Converter:
        self._warm_up()
        vocabulary = Vocabulary(files.get(TOKENIZER))
        cut = self._cutter(vocabulary, self.context) if self.context else None

        def convert(batch: Batch) -> Iterator[list[Row]]:
            for song, stored in stored_ids(batch):
                windows = cut(song, stored) if cut else [self._whole(vocabulary, song, stored)]
                split = {window.first_measure for window in windows if window.is_piece}
                ids = sum(len(window.ids) for window in windows)
                batch.counts.update(ids=ids, split_measures=len(split))
                yield [self._row(vocabulary, window) for window in windows]

        return convert

    def _fit_merges(self, train: Batch, size: int, progress: Progress) -> bytes:
        self._warm_up()
        progress.say("Fitting merges on the train split.")
        sample = replace(train, songs=shuffled(train.songs, self.seed)[:_SONGS_FOR_MERGES])
        songs = (self._base_ids(song, stored) for song, stored in stored_ids(sample))
        # The trainer starts threads and ignores Ctrl-C, so it gets a process of its own.
        [content] = parallel_map(partial(fit_merges, songs, size), [self.seed])
        return content

    def _warm_up(self) -> None:
        if self.context or self.references != KINDS:
            from corpus.export.windows import warm_up

            warm_up()

    def _cutter(self, vocabulary: Vocabulary, context: int) -> Callable[[Song, Ids], list[Window]]:
        from corpus.export.windows import Cutter
        from corpus.tokenizer.decoder import decode

        cutter = Cutter(context, self.overlap, self.references, vocabulary)

        def cut(song: Song, stored: Ids) -> list[Window]:
            if len(stored) <= context and self._is_stored(song):
                return [self._whole(vocabulary, song, stored)]
            return list(cutter.windows(decode(stored)))

        return cut

    def _whole(self, vocabulary: Vocabulary, song: Song, stored: Ids) -> Window:
        channels = np.arange(song.channel_count, dtype=np.int32)
        ids = vocabulary.merge(self._base_ids(song, stored))
        return Window(ids, 0, song.measure_count, channels)

    def _is_stored(self, song: Song) -> bool:
        return song.tokenizer_settings == ",".join(self.references)

    def _base_ids(self, song: Song, stored: Ids) -> Ids:
        if self._is_stored(song):
            return stored
        from corpus.tokenizer.decoder import decode
        from corpus.tokenizer.encoder import encode_ids

        return encode_ids(decode(stored), self.references)

    def _row(self, vocabulary: Vocabulary, window: Window) -> Row:
        row = window._asdict() | {"input_ids": window.ids}
        if self.container == "jsonl":
            from corpus.tokenizer.text import to_words

            row["tokens"] = " ".join(to_words(vocabulary.expand(window.ids)))
        return row

"""The `tokens` kind: whole songs or windows, in base ids or with merges.

Whole songs without expression are copied from the database, so Numba is imported only
where there is more to do.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from corpus.arrays import Ids
from corpus.errors import CorpusError
from corpus.export.bpe import MAX_SIZE, TOKENIZER, Vocabulary, fit_merges
from corpus.export.kind import Batch, Column, Converter, Files, Kind, Row
from corpus.export.selection import shuffled
from corpus.export.stored_ids import stored_ids
from corpus.export.window import MIN_CONTEXT, MIN_EXPRESSIVE_CONTEXT, Window
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.store.blobs import stream_sources
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import KINDS, known_kinds

if TYPE_CHECKING:
    from corpus.score.music import Music

_SONGS_FOR_MERGES, _EXPRESSIVE_SONGS_FOR_MERGES = 4_096, 1_536


@dataclass(frozen=True)
class Tokens(Kind):
    context: int | None = None
    overlap: int = 0  # measures
    bpe: int | None = None
    references: Collection[str] = KINDS  # or "all", "none", or names with commas between
    expression: bool = False

    containers: ClassVar = ("parquet", "jsonl", "flat")

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", known_kinds(self.references))
        least, size = MIN_EXPRESSIVE_CONTEXT if self.expression else MIN_CONTEXT, self.base_size
        if self.context is not None and self.context < least:
            raise CorpusError(f"a context of {self.context} is too small; the least is {least}")
        if self.overlap < 0 or (self.overlap and not self.context):
            raise CorpusError("an overlap is a number of measures, and needs a context")
        if self.bpe is not None and not size < self.bpe <= MAX_SIZE:
            raise CorpusError(
                f"the BPE size includes {size:,} base ids; give {size + 1} to {MAX_SIZE}"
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
    def base_size(self) -> int:
        return v.EXPRESSION_SIZE if self.expression else v.ONSET_SIZE

    @property
    def learns(self) -> bool:
        return self.bpe is not None

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        files = {TOKENIZER: self._fit_merges(train, self.bpe, progress)} if self.bpe else {}
        names = Vocabulary(files.get(TOKENIZER), self.base_size).names()
        if self.bpe and len(names) < self.bpe:
            progress.say(f"The train songs repeat enough for only {len(names):,} ids.")
        numbered = {name: token for token, name in enumerate(names)}
        return files | {"vocabulary.json": json.dumps(numbered, indent=0).encode()}

    def converter(self, files: Files) -> Converter:
        self._warm_up()
        vocabulary = Vocabulary(files.get(TOKENIZER), self.base_size)

        def convert(batch: Batch) -> Iterator[list[Row]]:
            for windows in self._windows(batch, vocabulary):
                split = {window.first_measure for window in windows if window.is_piece}
                ids = sum(len(window.ids) for window in windows)
                batch.counts.update(ids=ids, split_measures=len(split))
                yield [self._row(vocabulary, window) for window in windows]

        return convert

    def _fit_merges(self, train: Batch, size: int, progress: Progress) -> bytes:
        self._warm_up()
        progress.say("Fitting merges on the train split.")
        count = _EXPRESSIVE_SONGS_FOR_MERGES if self.expression else _SONGS_FOR_MERGES
        sample = replace(train, songs=shuffled(train.songs, self.seed)[:count])
        whole = replace(self, context=None, overlap=0)
        songs = (only.ids for [only] in whole._windows(sample, Vocabulary(None, self.base_size)))
        # The trainer starts threads and ignores Ctrl-C, so it gets a process of its own.
        fit = partial(fit_merges, songs, size, base_size=self.base_size)
        [content] = parallel_map(fit, [self.seed])
        return content

    def _warm_up(self) -> None:
        if self.context or self.expression or self.references != KINDS:
            from corpus.export.windows import warm_up

            warm_up(self.expression)

    def _windows(self, batch: Batch, vocabulary: Vocabulary) -> Iterator[list[Window]]:
        """Those of each song. Expression is not stored, so it comes from the sources."""
        if self.expression:
            from corpus.convert import read_music

            for _, source in stream_sources(batch.database, batch.song_ids):
                yield self._encode(read_music(source, expression=True), vocabulary)
            return
        for song, stored in stored_ids(batch):
            is_stored = song.tokenizer_settings == ",".join(self.references)
            if is_stored and (not self.context or len(stored) <= self.context):
                yield [_whole(vocabulary.merge(stored), song.measure_count, song.channel_count)]
            else:
                from corpus.tokenizer.decoder import decode_music

                yield self._encode(decode_music(stored), vocabulary)

    def _encode(self, music: "Music", vocabulary: Vocabulary) -> list[Window]:
        from corpus.export.windows import Cutter
        from corpus.tokenizer.encoder import encode_music

        if self.context:
            cutter = Cutter(self.context, self.overlap, self.references, vocabulary)
            return list(cutter.windows(music))
        ids = vocabulary.merge(encode_music(music, self.references))
        return [_whole(ids, music.score.measure_count, music.score.channel_count)]

    def _row(self, vocabulary: Vocabulary, window: Window) -> Row:
        row = window._asdict() | {"input_ids": window.ids}
        if self.container == "jsonl":
            from corpus.tokenizer.text import to_words

            row["tokens"] = " ".join(to_words(vocabulary.expand(window.ids)))
        return row


def _whole(ids: Ids, measure_count: int, channel_count: int) -> Window:
    return Window(ids, 0, measure_count, np.arange(channel_count, dtype=np.int32))

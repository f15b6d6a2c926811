"""The `tokens` kind: whole songs or windows, in base ids or with merges.

Whole songs without expression are copied from the database, so Numba is imported only
where there is more to do.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sqlalchemy import Connection

from corpus.arrays import Ids
from corpus.errors import CorpusError, choice
from corpus.export.bpe import MAX_SIZE, Vocabulary, fit_merges
from corpus.export.controls import (
    CONTROLS,
    LABELS,
    Controls,
    Passage,
    SongFacts,
    fill_slots,
    known_controls,
)
from corpus.export.kind import Batch, Column, Converter, Facts, Files, Kind, Row, Skipped
from corpus.export.selection import shuffled
from corpus.export.song_facts import song_facts
from corpus.export.stored_ids import stored_ids
from corpus.export.tokenizer_file import TOKENIZER, TOKENIZER_CONFIG, write_config
from corpus.export.window import MIN_CONTEXT, MIN_EXPRESSIVE_CONTEXT, Window, with_ends
from corpus.pool import parallel_map
from corpus.progress import Progress
from corpus.store.song_rows import Settings
from corpus.task.model import TASKS, given_roles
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
    controls: Collection[str] = ()  # or names with commas between
    tokenizer: str | os.PathLike[str] | None = None  # an export whose ids are kept
    task: str | None = None
    given: Collection[str] | None = None  # the roles to accompany

    containers: ClassVar = ("parquet", "jsonl", "flat")

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", known_kinds(self.references))
        object.__setattr__(self, "controls", known_controls(self.controls))
        if self.task is not None:
            choice("task", self.task, TASKS)
        object.__setattr__(self, "given", given_roles(self.task, self.given))
        if self.bpe is not None and self.tokenizer is not None:
            raise CorpusError("merges are fitted or reused; give a BPE size or a tokenizer")
        least, size = MIN_EXPRESSIVE_CONTEXT if self.expression else MIN_CONTEXT, self.base_size
        least += self._control_room
        if self.context is not None and self.context < least:
            raise CorpusError(f"a context of {self.context} is too small; the least is {least}")
        if self.overlap < 0 or (self.overlap and not self.context):
            raise CorpusError("an overlap is a number of measures, and needs a context")
        if self.bpe is not None and not size < self.bpe <= MAX_SIZE:
            raise CorpusError(
                f"the BPE size includes {size:,} base ids; give {size + 1} to {MAX_SIZE}"
            )
        if len(self._reused) + size - self._reused.base_size > MAX_SIZE:
            raise CorpusError(f"{self.tokenizer} leaves no room for the base ids that it lacks")

    def settings(self) -> dict[str, Any]:
        """A reused tokenizer is known by its content, wherever it lies."""
        if self.tokenizer is None:
            return super().settings()
        content = self._reused.to_json() + json.dumps(self._reused.labels).encode()
        return super().settings() | {"tokenizer": hashlib.sha256(content).hexdigest()}

    def columns(self) -> dict[str, Column]:
        words = {"tokens": Column("str")} if self.container == "jsonl" else {}
        return {
            **dict.fromkeys(("artist", "title", "key"), Column("str")),
            "song_labels": Column("str", (None,)),
            "first_measure": Column("int32"),
            "measure_count": Column("int32"),
            "first_step": Column("int32"),
            "channels": Column("int32", (None,)),
            **({"given_length": Column("int32")} if self.task else {}),
            **words,
            "input_ids": Column("int32", (None,)),
        }

    @property
    def base_size(self) -> int:
        needs = {
            v.WINDOW_SIZE: self.context,
            v.TASK_SIZE: self.task,
            v.CONTROL_SIZE: self.controls,
            v.EXPRESSION_SIZE: self.expression,
        }
        return max([self._reused.base_size, *(size for size in needs if needs[size])])

    @property
    def learns(self) -> bool:
        return self.bpe is not None or "label" in self.controls

    @property
    def room(self) -> int | None:
        """The context, less what controls may take of it."""
        return self.context and self.context - self._control_room

    @property
    def _control_room(self) -> int:
        return sum(CONTROLS[name].most for name in self.controls)

    @cached_property
    def _reused(self) -> Vocabulary:
        return Vocabulary() if self.tokenizer is None else Vocabulary.load(self.tokenizer)

    def look_up(self, connection: Connection, song_ids: Sequence[int]) -> Facts:
        return song_facts(connection, song_ids, self.controls)

    def fit(self, train: Batch, jobs: int | None, progress: Progress) -> Files:
        labels = (
            self._fit_labels(train, progress) if "label" in self.controls else self._reused.labels
        )
        merges = self._fit_merges(train, self.bpe, progress) if self.bpe else self._reused.to_json()
        vocabulary = Vocabulary(merges, self.base_size)
        size = len(vocabulary)
        if self.bpe and size < self.bpe:
            progress.say(f"The train songs repeat enough for only {size:,} ids.")
        if self.tokenizer is not None and size > len(self._reused):
            progress.say(f"The ids grow from {len(self._reused):,} to {size:,}: resize the model.")
        numbered = {name: token for token, name in enumerate(vocabulary.names())}
        return {
            TOKENIZER: vocabulary.to_json(),
            TOKENIZER_CONFIG: write_config(self.context),
            "vocabulary.json": json.dumps(numbered, indent=0).encode(),
        } | ({LABELS: json.dumps(labels, indent=0).encode()} if labels else {})

    def converter(self, files: Files) -> Converter:
        self._warm_up()
        vocabulary = Vocabulary(files[TOKENIZER], labels=json.loads(files.get(LABELS, b"[]")))

        def convert(batch: Batch) -> Iterator[list[Row] | Skipped]:
            is_used = np.zeros(len(vocabulary), np.bool_)
            for song, windows in zip(batch.songs, self._windows(batch, vocabulary), strict=True):
                split = {window.first_measure for window in windows if window.is_piece}
                ids = sum(len(window.ids) for window in windows)
                batch.counts.update(ids=ids, split_measures=len(split))
                for window in windows:
                    is_used[window.ids] = True
                facts = batch.facts[song.id]._asdict()
                rows = [facts | self._row(vocabulary, window) for window in windows]
                if self.task and rows:
                    batch.counts.update(_task_counts(rows, song.measure_count))
                yield rows or Skipped("no window that fits has both a given part and an answer")
            batch.used.update(vocabulary.expand(np.flatnonzero(is_used)).tolist())

        return convert

    def _fit_labels(self, train: Batch, progress: Progress) -> list[str]:
        labels, left = fill_slots(self._reused.labels, map(train.facts.__getitem__, train.song_ids))
        if not labels:
            raise CorpusError("no train song has a label to control by; see `corpus label`")
        if left:
            progress.say(
                f"There are ids for {len(labels)} labels, so {left:,} rarer ones get none."
            )
        return labels

    def _fit_merges(self, train: Batch, size: int, progress: Progress) -> bytes:
        self._warm_up()
        progress.say("Fitting merges on the train split.")
        count = _EXPRESSIVE_SONGS_FOR_MERGES if self.expression else _SONGS_FOR_MERGES
        sample = replace(train, songs=shuffled(train.songs, self.seed)[:count])
        whole = replace(self, context=None, overlap=0, controls=(), task=None, given=None)
        songs = (only.ids for [only] in whole._windows(sample, Vocabulary(None, self.base_size)))
        # The trainer starts threads and ignores Ctrl-C, so it gets a process of its own.
        fit = partial(fit_merges, songs, size, base_size=self.base_size)
        [content] = parallel_map(fit, [self.seed])
        return content

    def _warm_up(self) -> None:
        if any((self.context, self.controls, self.task, self.expression, self.references != KINDS)):
            from corpus.export.windows import warm_up

            warm_up(self.expression)

    def _windows(self, batch: Batch, vocabulary: Vocabulary) -> Iterator[list[Window]]:
        """Those of each song. Expression is not stored, so it comes from the sources."""
        if self.expression:
            from corpus.rereading import reread

            for song_id, source in reread(batch.database, batch.song_ids, voicing=True):
                yield self._described(source.music(), song_id, batch.facts[song_id], vocabulary)
            return
        for song, stored in stored_ids(batch):
            is_stored = Settings.parse(song.tokenizer_settings).references == self.references
            is_stored &= not (self.controls or self.task)
            if is_stored and (not self.context or len(stored) <= self.context):
                yield [_whole(vocabulary.merge(stored), song.measure_count, song.channel_count)]
            else:
                from corpus.tokenizer.decoder import decode_music

                yield self._described(
                    decode_music(stored), song.id, batch.facts[song.id], vocabulary
                )

    def _described(
        self, music: Music, song_id: int, facts: SongFacts, vocabulary: Vocabulary
    ) -> list[Window]:
        """Its windows, each with its controls in front."""
        windows = self._encode(music, song_id, vocabulary)
        controls = Controls(self.controls, vocabulary.labels)
        for place, window in enumerate(windows if self.controls else []):
            first = window.first_measure
            words = controls.of_row(
                Passage(facts, music.score, first, first + window.measure_count)
            )
            ids = np.append(np.array([*map(vocabulary.id_of, words)], np.uint16), window.ids)
            windows[place] = window._replace(ids=ids)
        return windows

    def _encode(self, music: Music, song_id: int, vocabulary: Vocabulary) -> list[Window]:
        from corpus.export.task_windows import TaskCutter
        from corpus.export.windows import Cutter
        from corpus.tokenizer.encoder import encode_music

        if self.task:
            limits = self.room, self.overlap, self.references, vocabulary
            cutter = TaskCutter(self.task, self.given or (), *limits)
            return list(cutter.windows(music, f"{self.seed} {song_id}"))
        if self.room:
            cut = list(Cutter(self.room, self.overlap, self.references, vocabulary).windows(music))
            return [
                w._replace(ids=with_ends(w.ids, w is cut[0], w is cut[-1], vocabulary.id_of))
                for w in cut
            ]
        ids = vocabulary.merge(encode_music(music, self.references))
        return [_whole(ids, music.score.measure_count, music.score.channel_count)]

    def _row(self, vocabulary: Vocabulary, window: Window) -> Row:
        row = window._asdict() | {"input_ids": window.ids}
        if self.task:
            row["given_length"] = int(np.argmax(window.ids == vocabulary.id_of(v.ANSWER_ID))) + 1
        if self.container == "jsonl":
            from corpus.tokenizer.text import to_words

            row["tokens"] = " ".join(to_words(vocabulary.expand(window.ids)))
        return row


def _whole(ids: Ids, measure_count: int, channel_count: int) -> Window:
    return Window(ids, 0, measure_count, np.arange(channel_count, dtype=np.int32))


def _task_counts(rows: list[Row], measure_count: int) -> dict[str, int]:
    used = {row["first_measure"] + n for row in rows for n in range(row["measure_count"])}
    given_ids = sum(row["given_length"] for row in rows)
    return {"given_ids": given_ids, "unused_measures": measure_count - len(used)}

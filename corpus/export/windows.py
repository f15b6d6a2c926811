"""Cutting a song into windows that each decode alone.

Tokens are causal, so a sequence may stop at any barline. A window is made by encoding somewhat
more measures than will fit, and ending it at the last barline that does. That fills it with one
encoding, where a search for its length would take several.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from corpus.arrays import Ids
from corpus.beat.grid import load_kernels
from corpus.convert import Decoded, read_music
from corpus.export.bpe import Vocabulary
from corpus.export.pieces import pieces
from corpus.export.window import Window
from corpus.score.music import Music
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode_music
from corpus.tokenizer.encoder import encode_music
from corpus.tokenizer.spans import beginnings, find_spans
from corpus.tokenizer.text import parse

# How many times the notes that filled the last window are encoded for the next. Encoding too
# few costs a second try.
_SURPLUS = 1.4
_FIRST_NOTES_PER_ID = 1.3
_EXPRESSIVE_LENGTH = 1.7  # times that of onsets alone
_FULL = 0.95  # of the context, above which a second try is not worth its time


@dataclass(frozen=True)
class Cutter:
    context: int  # in the vocabulary's ids
    overlap: int  # in measures
    references: Collection[str]
    vocabulary: Vocabulary

    def windows(self, music: Music) -> Iterator[Window]:
        """In order, each from `start` to `end`. Every note is in one, and each has a note."""
        score = music.score
        notes_before: list[int] = score.cell_starts[:: score.channel_count].tolist()
        reach = self.context * _FIRST_NOTES_PER_ID * (2 if self.vocabulary.has_merges else 1)
        reach /= 1 if music.expression is None else _EXPRESSIVE_LENGTH
        start = covered = 0
        while notes_before[covered] < notes_before[-1]:
            window = self._window(music, notes_before, start, reach * _SURPLUS)
            stop = start + (window.measure_count if window else 0)
            if stop <= covered and start < covered:  # the overlap left no room for anything new
                start = covered
                continue
            if window is None:
                yield from pieces(music, start, self._fitting)
                start = covered = start + 1
                continue
            if notes_before[stop] > notes_before[covered]:
                yield window
                reach = (notes_before[stop] - notes_before[start]) * self.context / len(window.ids)
            start, covered = stop - min(self.overlap, window.measure_count // 2), stop

    def _window(
        self, music: Music, notes_before: list[int], start: int, reach: float
    ) -> Window | None:
        """The measures from `start` that fit, guessing that they hold under `reach` notes."""
        stop, measure_count = start, music.score.measure_count
        while True:
            stop = bisect_left(notes_before, notes_before[start] + reach, stop + 1)
            stop = min(stop, measure_count)
            part, channels = music.excerpt(start, stop)
            base_ids = encode_music(part, self.references)
            ids = self.vocabulary.merge(base_ids)
            if len(ids) > self.context:
                break
            if stop == measure_count or len(ids) > self.context * _FULL:
                return Window(ids, start, stop - start, channels)
            reach = len(part.score.steps) * _SURPLUS * self.context / len(ids)
        ids, count = self._shortened(base_ids, ids)
        if count:
            return Window(ids, start, count, channels)
        # Alone, the first measure has a shorter header.
        part, channels = music.excerpt(start, start + 1)
        alone = self._fitting(part) if len(channels) else None
        return None if alone is None else Window(alone, start, 1, channels)

    def _shortened(self, base_ids: Ids, ids: Ids) -> tuple[Ids, int]:
        """The longest beginning that fits, and its measures. `end` takes a barline's place."""
        room = self.context - 1
        if self.vocabulary.has_merges:
            room = int(self.vocabulary.piece_sizes[ids[:room]].sum())
        for shorter, measure_count in beginnings(base_ids, room):
            ids = self.vocabulary.merge(np.append(shorter, np.uint16(v.END_ID)))
            if len(ids) <= self.context:
                return ids, measure_count
        return ids, 0

    def _fitting(self, music: Music) -> Ids | None:
        ids = self.vocabulary.merge(encode_music(music, self.references))
        return ids if len(ids) <= self.context else None


def warm_up(expression: bool) -> None:
    """Load the kernels that cutting needs, for forked workers to inherit."""
    music = decode_music(parse("start tempo_120 role_drums program_0 bar drum_36 t_0.00 end"))
    if expression:
        load_kernels()
        music = read_music(Decoded(music.score).to_midi(), expression)
    find_spans(encode_music(music.excerpt(0, 1)[0]))

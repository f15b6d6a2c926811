"""Cutting a song into windows that each decode alone.

Tokens are causal, so a sequence may stop at any barline. A window is made by encoding somewhat
more measures than will fit, and ending it at the last barline that does. That fills it with one
encoding, where a search for its length would take several.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpus.arrays import Ids, Longs
from corpus.export.bpe import Vocabulary
from corpus.export.pieces import pieces
from corpus.export.window import Window
from corpus.score.excerpt import excerpt
from corpus.score.model import Score
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import decode
from corpus.tokenizer.encoder import encode_ids
from corpus.tokenizer.text import parse

# How many times the notes that filled the last window are encoded for the next. Encoding too
# few costs a second try.
_SURPLUS = 1.4
_FIRST_NOTES_PER_ID = 1.3
_FULL = 0.95  # of the context, above which a second try is not worth its time

_OPENS_MEASURE = np.isin(v.FAMILY_OF_ID, [v.BAR, v.MEASURE])
# What an id adds to the one measure that the id before it opens.
_FURTHER_MEASURES = np.where(
    v.FAMILY_OF_ID == v.LENGTH,
    np.arange(v.SIZE) - v.FIRST_IDS[v.LENGTH] + v.LOWEST[v.LENGTH] - 1,
    0,
)


@dataclass(frozen=True)
class Cutter:
    context: int  # in the vocabulary's ids
    overlap: int  # in measures
    references: Collection[str]
    vocabulary: Vocabulary

    def windows(self, score: Score) -> Iterator[Window]:
        """In order. Every note is in a window, and every window has a note."""
        notes_before: list[int] = score.cell_starts[:: score.channel_count].tolist()
        reach = self.context * _FIRST_NOTES_PER_ID * (2 if self.vocabulary.has_merges else 1)
        start = covered = 0
        while notes_before[covered] < notes_before[-1]:
            window = self._window(score, notes_before, start, reach * _SURPLUS)
            stop = start + (window.measure_count if window else 0)
            if stop <= covered and start < covered:  # the overlap left no room for anything new
                start = covered
                continue
            if window is None:
                yield from pieces(score, start, self._fitting)
                start = covered = start + 1
                continue
            if notes_before[stop] > notes_before[covered]:
                yield window
                reach = (notes_before[stop] - notes_before[start]) * self.context / len(window.ids)
            start, covered = stop - min(self.overlap, window.measure_count // 2), stop

    def _window(
        self, score: Score, notes_before: list[int], start: int, reach: float
    ) -> Window | None:
        """The measures from `start` that fit, guessing that they hold under `reach` notes."""
        stop = start
        while True:
            stop = bisect_left(notes_before, notes_before[start] + reach, stop + 1)
            stop = min(stop, score.measure_count)
            part, channels = excerpt(score, start, stop)
            base_ids = encode_ids(part, self.references)
            ids = self.vocabulary.merge(base_ids)
            if len(ids) > self.context:
                break
            if stop == score.measure_count or len(ids) > self.context * _FULL:
                return Window(ids, start, stop - start, channels)
            reach = len(part.steps) * _SURPLUS * self.context / len(ids)
        ids, count = self._shortened(base_ids, ids)
        if count:
            return Window(ids, start, count, channels)
        # Alone, the first measure has a shorter header.
        part, channels = excerpt(score, start, start + 1)
        alone = self._fitting(part) if len(channels) else None
        return None if alone is None else Window(alone, start, 1, channels)

    def _shortened(self, base_ids: Ids, ids: Ids) -> tuple[Ids, int]:
        """The longest beginning that fits, and its measures. `end` takes a barline's place."""
        room = self.context - 1
        if self.vocabulary.has_merges:
            room = int(self._piece_sizes[ids[:room]].sum())
        barlines = _OPENS_MEASURE[base_ids[: room + 1]].nonzero()[0]
        for kept in range(len(barlines) - 1, 0, -1):
            stop = barlines[kept]
            while base_ids[stop - 1] == v.MORE_ID:  # of a far measure reference
                stop -= 1
            shorter = base_ids[: stop + 1].copy()
            shorter[-1] = v.END_ID
            ids = self.vocabulary.merge(shorter)
            if len(ids) <= self.context:
                return ids, kept + int(_FURTHER_MEASURES[base_ids[barlines[:kept] + 1]].sum())
        return ids, 0

    @cached_property
    def _piece_sizes(self) -> Longs:
        return np.array([len(piece) for piece in self.vocabulary.pieces])

    def _fitting(self, score: Score) -> Ids | None:
        ids = self.vocabulary.merge(encode_ids(score, self.references))
        return ids if len(ids) <= self.context else None


def warm_up() -> None:
    """Load the kernels that cutting needs, for forked workers to inherit."""
    ids = parse("start tempo_120 role_drums program_0 bar drum_36 t_0.00 end")
    encode_ids(excerpt(decode(ids), 0, 1)[0])

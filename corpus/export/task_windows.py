"""Cutting a song into rows of a task, each a given part and its answer."""

import random
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from corpus.arrays import Ids
from corpus.export.bpe import Vocabulary
from corpus.export.window import Window, with_ends
from corpus.score.model import ROLES
from corpus.score.music import Music
from corpus.task.model import INFILL
from corpus.task.rows import Given, around, spell_answer, spell_given
from corpus.tokenizer import vocabulary as v

_LONGEST_GAP = 8  # measures
_FIRST_NOTES_PER_ID = 0.8
_AIM, _FULL = 0.92, 0.75  # of the context: what a try aims at, and what is not worth another


def given_ids(
    given: Given, is_first: bool, is_last: bool, references: Collection[str], vocabulary: Vocabulary
) -> Ids:
    """A row up to `answer`. No merge reaches past that, so a prompt has the very same ids."""
    ids = with_ends(spell_given(given, references), is_first, is_last)
    return vocabulary.merge(np.append(ids, np.uint16(v.ANSWER_ID)))


@dataclass(frozen=True)
class TaskCutter:
    task: str
    roles: Collection[str]  # those given, to accompany
    context: int | None
    overlap: int
    references: Collection[str]
    vocabulary: Vocabulary

    def windows(self, music: Music, seed: str) -> Iterator[Window]:
        """In order. Measures that fit no row, or leave either part silent, are passed over."""
        score = music.score
        notes_before: list[int] = score.cell_starts[:: score.channel_count].tolist()
        reach = self.context * _FIRST_NOTES_PER_ID if self.context else notes_before[-1]
        start = covered = 0
        while max(covered + 1, start + self._fewest_measures) <= score.measure_count:
            stop, window = self._fitting(music, notes_before, start, reach, f"{seed} {start}")
            if stop <= covered:  # the overlap left no room for anything new
                start = covered
                continue
            if window:
                yield window
                notes = notes_before[stop] - notes_before[start]
                reach = notes * _AIM * (self.context or 0) / len(window.ids)
            start, covered = stop - min(self.overlap, (stop - start) // 2), stop

    @property
    def _fewest_measures(self) -> int:
        return 3 if self.task == INFILL else 1

    def _fitting(
        self, music: Music, notes_before: list[int], start: int, reach: float, seed: str
    ) -> tuple[int, Window | None]:
        """A row from `start` that nearly fills the context, and the measure after it."""
        least, most, best = start + self._fewest_measures, music.score.measure_count, None
        while least <= most:
            stop = bisect_right(notes_before, notes_before[start] + reach) - 1
            stop = min(max(stop, least), most)
            window = self._row(music, start, stop, seed)
            if window is None or not self.context:
                return (start + best.measure_count, best) if best else (stop, window)
            if len(window.ids) > self.context:
                most = stop - 1
            else:
                best, least = window, stop + 1
            if best and (best is not window or len(best.ids) > self.context * _FULL):
                break
            notes = notes_before[stop] - notes_before[start]
            reach = notes * _AIM * self.context / len(window.ids)
        return start + (best.measure_count if best else 1), best

    def _row(self, music: Music, start: int, stop: int, seed: str) -> Window | None:
        """None if either part is silent."""
        if self.task == INFILL:
            gap = _draw_gap(stop - start, seed)
            answer, answered = music.excerpt(start + gap.start, start + gap.stop)
            if not len(answered):
                return None
            whole, sounding = music.excerpt(start, stop)
            given, order = around(whole, gap)
            channels = sounding[order]
        else:
            is_given = np.array([role in self.roles for role in ROLES])[music.score.roles]
            numbers = np.arange(len(is_given), dtype=np.int32)
            part, channels = music.excerpt(start, stop, numbers[is_given])
            answer, answered = music.excerpt(start, stop, numbers[~is_given])
            given = Given(part)
        if not (len(given.music.score.steps) and len(answered)):
            return None
        ends = start == 0, stop == music.score.measure_count
        first = given_ids(given, *ends, self.references, self.vocabulary)
        ids = np.append(first, self.vocabulary.merge(spell_answer(answer, self.references)))
        return Window(ids, start, stop - start, np.append(channels, answered))


def _draw_gap(measure_count: int, seed: str) -> range:
    """It leaves a measure at either side, and half of them in all."""
    chance = random.Random(seed)
    length = 1 + int(chance.random() * min(_LONGEST_GAP, measure_count // 2))
    first = 1 + int(chance.random() * (measure_count - length - 1))
    return range(first, first + length)

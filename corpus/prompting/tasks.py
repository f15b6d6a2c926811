"""Asking for an answer in measures that the user's music has already."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from corpus.arrays import Ids, Longs
from corpus.export.task_windows import given_ids
from corpus.prompting.prompt import Prompt
from corpus.sampling.grammar import Grammar
from corpus.task.grammar import TaskGrammar
from corpus.task.rows import ANSWER_OPENING, Given, around
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v

_CONTEXT_PER_CHANNEL = 16  # below which a band's header is not worth its room


@dataclass(frozen=True, eq=False, repr=False)
class _Task(Prompt):
    @property
    @abstractmethod
    def _asked(self) -> range:
        """The wanted measures that this window asks for."""

    def _window(self, given: Given, start: int, stop: int) -> Ids:
        ends = start == 0, self._source.is_whole and stop == len(self._song.measures)
        return given_ids(given, *ends, self._audience.references, self._audience.vocabulary)

    def _new_grammar(self, options: dict[str, Any]) -> Grammar:
        vocabulary = self._audience.vocabulary
        if vocabulary.has_task:
            return vocabulary.grammar(**options)
        return TaskGrammar(vocabulary.pieces, **options)

    def _opening(self) -> tuple[Longs, int]:
        ids = self._audience.vocabulary.expand(self.ids)
        return np.append(ANSWER_OPENING, ids[np.argmax(ids == v.ANSWER_ID) + 1 :]), 0

    def _with(self, written: Sheet, has_ended: bool) -> Self:
        written = written.until(len(self._asked))
        song = self._song.with_answer(written, self._wanted.start)
        return replace(self, _song=song, _wanted=self._wanted[len(written.measures) :])


@dataclass(frozen=True, eq=False, repr=False)
class Accompaniment(_Task):
    _band: tuple[int, ...] = ()  # the roles and programs of the last answer, as base ids

    @cached_property
    def _asked(self) -> range:
        audience, sizes = self._audience, range(1, len(self._wanted) + 1)
        return self._wanted[: audience.most(self._next, sizes, audience.given_share)]

    def _next(self, count: int) -> Ids:
        start = self._wanted.start
        own = self._song.with_notes(~self._song.notes["is_new"])
        # Channels keep the order that they have in the whole song, as in an export.
        own = own.with_channels(own.sounding()).since(start).until(count)
        music = own.with_channels(np.sort(own.sounding())).music(self._audience.expression)
        return self._window(Given(music), start, start + count)

    def _spell(self) -> Ids:
        """A later answer begins with the same instruments."""
        band = self._audience.vocabulary.merge(np.array(self._band, np.uint16))
        return np.append(self._next(len(self._asked)), band)

    def _with(self, written: Sheet, has_ended: bool) -> Self:
        band = written.channels[~np.isin(written.channels["role"], self._own_roles())]
        ids = [v.FIRST_IDS[v.ROLE] + band["role"], v.FIRST_IDS[v.PROGRAM] + band["program"]]
        context = self._audience.context
        fits = context is None or len(band) * _CONTEXT_PER_CHANNEL <= context
        later = super()._with(written, has_ended)
        return replace(later, _band=tuple(np.ravel(ids, "F").tolist()) if fits else ())

    def _own_roles(self) -> np.ndarray:
        notes = self._song.notes
        return np.unique(self._song.channels["role"][notes["channel"][~notes["is_new"]]])


@dataclass(frozen=True, eq=False, repr=False)
class Infilling(_Task):
    """What a model has written of the gap joins the side before it."""

    @property
    def _asked(self) -> range:
        return self._wanted

    def _spell(self) -> Ids:
        audience, gap = self._audience, self._wanted
        sizes = range(max(gap.start, len(self._song.measures) - gap.stop) + 1)
        return self._sides(audience.most(self._sides, sizes, audience.given_share))

    def _sides(self, reach: int) -> Ids:
        gap = self._wanted
        start, stop = max(gap.start - reach, 0), min(gap.stop + reach, len(self._song.measures))
        window = self._song.until(stop).since(start)
        music = window.with_channels(window.header_order()).music(self._audience.expression)
        return self._window(
            around(music, range(gap.start - start, gap.stop - start))[0], start, stop
        )

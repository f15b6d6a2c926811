"""What the prompts of all tasks share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.errors import CorpusError, TokenError
from corpus.prompting.audience import Audience
from corpus.prompting.result import join
from corpus.prompting.source import Source
from corpus.sampling.grammar import Grammar
from corpus.score.model import Score
from corpus.score.music import Music
from corpus.task.rows import played
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.decoder import repair
from corpus.tokenizer.text import as_ids


@dataclass(frozen=True, eq=False, repr=False)
class Prompt(ABC):
    """A user's music with what a model has added so far, and the ids that ask for more.

    `corpus.prompt` makes one. It never changes: `after` and `complete` return another.
    """

    _audience: Audience
    _source: Source
    _song: Sheet
    _wanted: range  # the measures that are still to be written
    skipped: int = 0  # base ids of the model's that broke a rule

    def __repr__(self) -> str:
        state = "done" if self.is_done else f"{len(self.ids):,} ids"
        return f"<Prompt: {len(self._song.measures):,} measures, {state}>"

    @cached_property
    def ids(self) -> Longs:
        """What the model is given next. There are none once it is done."""
        return np.zeros(0, np.int64) if self.is_done else self._audience.finish(self._spell())

    @property
    def room(self) -> int | None:
        """How many ids the model may add within its context, if it has one."""
        context = self._audience.context
        return None if context is None else context - len(self.ids)

    @property
    def stop_ids(self) -> list[int]:
        """The ids after which the model should stop."""
        return self._audience.vocabulary.stop_ids

    @property
    def is_done(self) -> bool:
        """Whether the model has ended the song, or has written all that a task wants."""
        return not self._wanted

    @property
    def score(self) -> Score:
        """The user's onsets and the model's, on the grid."""
        return self._song.with_channels(self._song.header_order()).music(expression=False).score

    def grammar(self, **options: Any) -> Grammar:
        """A new one that has read `ids`. The options are those of `Vocabulary.grammar`."""
        self._require_work()
        grammar = self._new_grammar(options)
        grammar.push(self.ids)
        return grammar

    def after(self, output: ArrayLike) -> Self:
        """With the whole measures of a model's output, which may begin with `ids` and be padded.

        Ids that break a rule are skipped and counted.
        """
        self._require_work()
        new = self._audience.vocabulary.expand(self._new_ids(output))
        stops = np.flatnonzero(np.isin(new, [v.END_ID, v.PAUSE_ID]))
        new = new[: stops[0] + 1] if len(stops) else new
        opening, known = self._opening()
        score, skipped, _, expression = repair(np.append(opening, new))
        # A measure that was cut off is written again, unless nothing else would be gained.
        count = max(score.measure_count - (not len(stops)), known + 1)
        sheet = played(Music(score, expression)).until(count)
        if expression is None:
            sheet = sheet.ringing_until(count)
        later = self._with(sheet, v.END_ID in new)
        song = later._song if expression else _at_own_loudness(later._song)
        return replace(later, _song=song, skipped=self.skipped + skipped)

    def complete(self, generate: Callable[[Self], ArrayLike], measures: int = 64) -> Self:
        """Call `generate` with one prompt after another, and take its outputs, until it is done.

        A continuation also stops once it has so many more `measures`.
        """
        prompt = self
        while not prompt.is_done:
            prompt = prompt.after(generate(prompt))
        return prompt

    def to_midi(self) -> bytes:
        """The user's file as it was, with the model's notes on new tracks."""
        return join(self._source, self._song)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_bytes(self.to_midi())

    def _require_work(self) -> None:
        if self.is_done:
            raise CorpusError("this prompt is done, and asks for nothing more")

    def _new_ids(self, output: ArrayLike) -> Longs:
        rows = np.asarray(output.tolist() if hasattr(output, "tolist") else output)
        ids = as_ids(rows[0] if rows.ndim == 2 and len(rows) == 1 else rows)
        ids = np.trim_zeros(ids)  # padding
        if np.array_equal(ids[: len(self.ids)], self.ids):
            return ids[len(self.ids) :]
        if np.array_equal(ids[:2], self.ids[:2]):
            raise TokenError("this output begins with another prompt's ids")
        return ids

    def _new_grammar(self, options: dict[str, Any]) -> Grammar:
        return self._audience.vocabulary.grammar(**options)

    @abstractmethod
    def _spell(self) -> Ids: ...

    @abstractmethod
    def _opening(self) -> tuple[Longs, int]:
        """The base ids that make a song of an output, and how many measures they hold."""

    @abstractmethod
    def _with(self, written: Sheet, has_ended: bool) -> Self:
        """`written` is that song."""


def _at_own_loudness(song: Sheet) -> Sheet:
    """A model that writes no velocities gets the user's median, in the same channel if it can."""
    notes = song.notes.copy()
    own = notes[~notes["is_new"]]
    for channel in np.unique(notes["channel"][notes["is_new"]]) if len(own) else ():
        alike = own["channel"] == channel
        velocity = np.median(own["velocity"][alike] if alike.any() else own["velocity"])
        notes["velocity"][notes["is_new"] & (notes["channel"] == channel)] = velocity
    return song._replace(notes=notes)

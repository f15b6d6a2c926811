"""Asking for the measures after the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Ids, Longs
from corpus.errors import CorpusError
from corpus.export.window import with_ends
from corpus.prompting.prompt import Prompt
from corpus.score.model import DRUMS
from corpus.task.sheet import Sheet
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.encoder import encode_music

# Of the context: the most that the whole song may take, and otherwise its last measures.
_WHOLE_SHARE, _WINDOW_SHARE = 0.75, 0.5
_USUAL_PITCH_ID = v.FIRST_IDS[v.PITCH] + 36


@dataclass(frozen=True, eq=False, repr=False)
class Continuation(Prompt):
    """Every window has all the song's channels, so none is lost while it rests."""

    def complete(self, generate: Callable[[Self], ArrayLike], measures: int = 64) -> Self:
        if measures < 1:
            raise CorpusError("a continuation has at least one measure")
        done = Prompt.complete(replace(self, _wanted=self._wanted[:measures]), generate)
        may_go_on = range(len(done._song.measures), self._wanted.stop)
        return done if done._wanted.stop == 0 else replace(done, _wanted=may_go_on)

    @cached_property
    def _shown(self) -> int:
        """How many of the last measures the model sees."""
        count = len(self._song.measures)
        if self._audience.takes(self._last(count), _WHOLE_SHARE):
            return count
        return self._audience.most(self._last, range(1, count + 1), _WINDOW_SHARE)

    def _spell(self) -> Ids:
        ids = self._last(self._shown)
        if self._audience.takes(ids, _WHOLE_SHARE):
            return ids
        return self._last(self._shown, is_heard=False)  # one measure is too dense to show

    def _last(self, count: int, is_heard: bool = True) -> Ids:
        """The `bar` in place of `end` closes the last measure, and opens the model's first."""
        audience, first = self._audience, len(self._song.measures) - count
        window = self._song.since(first)
        window = window if is_heard else window._replace(notes=window.notes[:0])
        ids = encode_music(window.music(audience.expression), audience.references)
        if (window.channels["role"][window.notes["channel"]] == DRUMS).all():
            ids[v.FAMILY_OF_ID[ids] == v.PITCH] = _USUAL_PITCH_ID  # no note has set it
        ids = with_ends(ids, first == 0 or audience.vocabulary.base_size < v.WINDOW_SIZE, True)
        ids[-1] = v.BAR_ID
        return audience.vocabulary.merge(ids)

    def _opening(self) -> tuple[Longs, int]:
        return self._audience.vocabulary.expand(self.ids), self._shown

    def _with(self, written: Sheet, has_ended: bool) -> Self:
        song, new = self._song, written.since(self._shown).until(len(self._wanted))
        tempos = written.tempos[written.tempos["time"] >= written.barlines()[self._shown]]
        tempos["time"] += song.barlines()[-1 - self._shown]
        channels, is_silent = song.channels.copy(), song.note_counts() == 0
        channels[is_silent] = written.channels[is_silent]  # with the levels that the model set
        new.notes["measure"] += len(song.measures)
        measures = np.append(song.measures, new.measures)
        song = Sheet(song.tempo, np.append(song.tempos, tempos), channels, measures, song.notes)
        has_ended &= self._shown + len(new.measures) == len(written.measures)
        wanted = range(0) if has_ended else self._wanted[len(new.measures) :]
        return replace(self, _song=song.with_new(new.notes), _wanted=wanted)

"""The ids that may come next in a task's row."""

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools
from corpus.errors import TokenError
from corpus.sampling.compass import fresh_compasses
from corpus.sampling.grammar import Grammar
from corpus.score.model import ROLES
from corpus.task.rows import ANSWER_OPENING, read_given
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.reader import Reader
from corpus.tokenizer.text import as_ids


class TaskGrammar(Grammar):
    """Follows the given part, and then an answer of just the measures that are wanted.

    An accompaniment has none of the given roles. `gap` is taken but never offered.
    """

    _given: tuple[int, ...] = ()  # in base ids
    _open: Bools | None = None  # once the answer has begun: the ids that it may use

    @property
    def has_ended(self) -> bool:
        return self._open is not None and self.reader.has_ended

    def allowed(self) -> Bools:
        if self._open is not None:
            return super().allowed() & self._open
        return ~self._lacking({v.ANSWER_ID}) if self.reader.has_ended else super().allowed()

    def push(self, ids: ArrayLike) -> None:
        for token in as_ids(np.atleast_1d(ids)).tolist():
            piece = self._pieces[token] if 0 <= token < len(self._pieces) else ()
            if self._open is not None:
                if piece and not self._open[token]:
                    raise self._error(
                        "an answer has none of the given roles, and closes with `end`"
                    )
                super().push(token)
            elif v.ANSWER_ID in piece:
                self._begin_answer()
            else:
                if v.GAP_ID in piece:
                    self._position += 1
                else:
                    super().push(token)
                self._given += tuple(piece)

    def _begin_answer(self) -> None:
        if not self.reader.has_ended:
            raise self._error("`answer` follows the `end` or `pause` of the given part")
        given = read_given(np.array(self._given, np.int64))
        roles = set() if given.gap else set(given.music.score.roles.tolist())
        if len(roles) == len(ROLES):
            raise self._error("the given part has every role, and leaves none to write")
        self._open = self._lacking({v.PAUSE_ID, *(v.FIRST_IDS[v.ROLE] + role for role in roles)})
        self._restart()
        self.reader.read(np.array(ANSWER_OPENING))
        self.reader.set_frame(given.frame())
        self._position += 1

    def _restart(self) -> None:
        self.reader = Reader()
        self._compasses["heard_ranges"] = fresh_compasses({})["heard_ranges"]
        self._compasses["heard_cells"] = 0

    def _lacking(self, base_ids: set[int]) -> Bools:
        return np.fromiter(map(base_ids.isdisjoint, self._pieces), np.bool_, len(self._pieces))

    def _error(self, reason: str) -> TokenError:
        return TokenError(f"at position {self._position}: {reason}")

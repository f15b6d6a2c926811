"""The ids that may come next, for constrained sampling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools
from corpus.errors import TokenError
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.reader import Reader, keep_readable, mark_allowed
from corpus.tokenizer.text import as_ids


class Grammar:
    """Follows one sequence. Whichever allowed ids are pushed, it can still reach a valid end.

    For a BPE vocabulary, pass `pieces`: the base ids that each of its ids stands for.
    """

    def __init__(self, pieces: Sequence[Sequence[int]] | None = None) -> None:
        if pieces is None:
            pieces = [[token] for token in range(v.SIZE)]
        self._starts = np.cumsum([0, *map(len, pieces)])
        self._base_ids = np.array([token for piece in pieces for token in piece], np.int64)
        self._reader = Reader()
        self._position = 0

    @property
    def has_ended(self) -> bool:
        return self._reader.has_ended

    def allowed(self) -> Bools:
        """A mask over the vocabulary. Padding is offered only after `end`."""
        states, songs = self._reader.states, self._reader.songs
        base = np.empty(v.SIZE, np.bool_)
        mark_allowed(states, songs, base)
        base[v.PAD_ID] = self.has_ended
        allowed: Bools = base[self._base_ids[self._starts[:-1]]]
        keep_readable(states, states.copy(), songs, self._starts, self._base_ids, allowed)
        return allowed

    def push(self, ids: ArrayLike) -> None:
        """Take one id or several. One that is not allowed raises TokenError and has no effect."""
        reader, size = self._reader, len(self._starts) - 1
        for token in as_ids(np.atleast_1d(ids)).tolist():
            if not 0 <= token < size:
                raise TokenError(f"at position {self._position}: ids are 0 to {size - 1}")
            piece = self._base_ids[self._starts[token] : self._starts[token + 1]]
            before = reader.states.copy()
            count = reader.read(piece)
            if count < len(piece):
                reason, reader.states = reader.explain(int(piece[count])), before
                raise TokenError(f"at position {self._position}: {reason}")
            self._position += 1

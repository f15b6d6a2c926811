"""The ids that may come next, for constrained sampling."""

import copy
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools
from corpus.errors import TokenError
from corpus.limits import MAX_CHANNELS
from corpus.sampling.compass import fresh_compasses, widen
from corpus.sampling.mask import Limits, Walk, can_follow_more, mark_readable, new_walk
from corpus.sampling.trie import Pieces, Trie, build_trie
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.model import ABSENT
from corpus.tokenizer.reader import Reader
from corpus.tokenizer.rules import RULES
from corpus.tokenizer.text import as_ids

_ONSET_PIECES = tuple((token,) for token in range(v.ONSET_SIZE))


class Grammar:
    """Follows one sequence. Whichever allowed ids are pushed, it can still reach a valid end.

    If `musical`, it offers only ids that keep each channel in its role's range, and that are
    made of `used` base ids. `ranges` replaces the usual ones, as in `{"bass": (28, 55)}`.
    For a BPE vocabulary, pass `pieces`: the base ids that each of its ids stands for.
    """

    def __init__(
        self,
        pieces: Pieces = _ONSET_PIECES,
        *,
        musical: bool = True,
        ranges: Mapping[str, tuple[int, int]] | None = None,
        used: Bools | None = None,
    ) -> None:
        self.reader = Reader()
        self._pieces = pieces if isinstance(pieces, tuple) else tuple(map(tuple, pieces))
        self._trie, known = _analysed(self._pieces)
        self._walks: dict[int, Walk] = {}  # by their number of channels
        self._position = 0
        self._compasses = fresh_compasses(ranges or {})
        # Each set of limits gives way to the next where it would allow nothing.
        self._usable = [(known, False)]
        if musical:
            used = known if used is None else known & used
            alike = known & np.isin(v.FAMILY_OF_ID, [*v.FAMILY_OF_ID[used], v.MORE])
            self._usable[:0] = [(used, True), (alike, True), (alike, False)]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)
        twin.reader = copy.deepcopy(self.reader, memo)
        twin._compasses, twin._walks = self._compasses.copy(), {}
        return twin

    @property
    def has_ended(self) -> bool:
        return self.reader.has_ended

    def allowed(self) -> Bools:
        """A mask over the vocabulary. After the end it offers padding, and only then."""
        reader, marks = self.reader, np.zeros(len(self._trie.tokens), np.bool_)
        if self.has_ended:
            padding: Bools = np.arange(len(self._pieces)) == v.PAD_ID
            return padding
        widen(self._compasses, reader.states, reader.songs)
        for usable, keeps_compass in self._usable:
            limits = Limits(usable, self._compasses[:keeps_compass])
            mark_readable(reader.states, reader.songs, self._trie, limits, self._walk(), marks)
            allowed: Bools = marks.take(self._trie.piece_nodes)
            if allowed.any():
                break
        return allowed

    def push(self, ids: ArrayLike) -> None:
        """Take one id or several. Any that keep to the language will do, musical or not.

        One that does not raises TokenError, and has no effect.
        """
        reader, size = self.reader, len(self._pieces)
        for token in as_ids(np.atleast_1d(ids)).tolist():
            if not 0 <= token < size:
                raise TokenError(f"at position {self._position}: ids are 0 to {size - 1}")
            piece = np.array(self._pieces[token], np.int64)
            before = reader.states.tobytes()
            count = reader.read(piece)
            if count < len(piece):
                reason = reader.explain(int(piece[count]))
            elif piece[-1] == v.MORE_ID and not self._can_follow_more():
                reason = RULES[v.MORE]
            else:
                self._position += 1
                continue
            reader.states = np.frombuffer(bytearray(before), reader.states.dtype)
            raise TokenError(f"at position {self._position}: {reason}")

    def _can_follow_more(self) -> bool:
        limits = Limits(self._usable[-1][0], self._compasses[:0])
        return can_follow_more(self.reader.states, self.reader.songs, limits, self._walk())

    def _walk(self) -> Walk:
        state = self.reader.state
        count = MAX_CHANNELS if state["measure"] == ABSENT else int(state["channel_count"])
        if count not in self._walks:
            self._walks[count] = new_walk(self._trie, count)
        return self._walks[count]


@lru_cache(maxsize=8)
def _analysed(pieces: Pieces) -> tuple[Trie, Bools]:
    """Their trie, and the base ids in it apart from padding."""
    trie, known = build_trie(pieces), np.zeros(v.SIZE, np.bool_)
    known[trie.tokens] = True
    known[v.PAD_ID] = False
    return trie, known

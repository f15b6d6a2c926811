"""The ids that may come next, for constrained sampling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools, Longs
from corpus.errors import TokenError
from corpus.kernel import lean_kernel
from corpus.tokenizer import vocabulary as v
from corpus.tokenizer.reader import NO_VALUE, OWN, Reader, is_spelt, read_ids, try_word
from corpus.tokenizer.rules import RULES
from corpus.tokenizer.spelling import read_id
from corpus.tokenizer.text import as_ids


class Grammar:
    """Follows one sequence. Whichever allowed ids are pushed, it can still reach a valid end.

    For a BPE vocabulary, pass `pieces`: the base ids that each of its ids stands for.
    """

    def __init__(self, pieces: Sequence[Sequence[int]] | None = None) -> None:
        if pieces is None:
            pieces = [[token] for token in range(v.ONSET_SIZE)]
        self._starts = np.cumsum([0, *map(len, pieces)])
        self._base_ids = np.array([token for piece in pieces for token in piece], np.int64)
        self._families = np.unique(v.FAMILY_OF_ID[self._base_ids])
        self._reader = Reader()
        self._base = np.empty(v.SIZE, np.bool_)
        self._position = 0

    @property
    def has_ended(self) -> bool:
        return self._reader.has_ended

    def allowed(self) -> Bools:
        """A mask over the vocabulary. Padding is offered only after `end`."""
        states, songs, base = self._reader.states, self._reader.songs, self._base
        _mark_allowed(states, songs, self._families, base)
        base[v.PAD_ID] = self.has_ended
        allowed: Bools = base[self._base_ids[self._starts[:-1]]]
        pieces = self._starts, self._base_ids
        _keep_readable(states, states.copy(), songs, self._families, *pieces, allowed, base)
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
                reason = reader.explain(int(piece[count]))
            elif piece[-1] == v.MORE_ID and not _mark_allowed(
                reader.states, reader.songs, self._families, self._base
            ):
                reason = RULES[v.MORE]
            else:
                self._position += 1
                continue
            reader.states = before
            raise TokenError(f"at position {self._position}: {reason}")


@lean_kernel
def _mark_allowed(states: np.ndarray, songs: np.ndarray, families: Longs, allowed: Bools) -> bool:
    """Says whether any id of these families is allowed. After a needless `more`, none is."""
    more_count, needs_more, has_any = states[OWN].more_count, False, False
    for family in families:
        lowest, highest = try_word(states, songs[0], family, np.int64(NO_VALUE), np.bool_(False))  # type: ignore[arg-type]
        first, extension = v.FIRST_IDS[family], more_count * v.STRIDES[family]
        for token in range(first, first + v.HIGHEST[family] - v.LOWEST[family] + 1):
            value = read_id(token, more_count)[1]
            allowed[token] = lowest <= value <= highest and is_spelt(token, more_count)
            has_any |= allowed[token]
        is_beyond = highest > v.HIGHEST[family] + extension or lowest < v.LOWEST[family] - extension
        needs_more |= lowest <= highest and is_beyond
    allowed[v.MORE_ID] = needs_more
    return has_any or needs_more


@lean_kernel
def _keep_readable(
    states: np.ndarray,
    copies: np.ndarray,
    songs: np.ndarray,
    families: Longs,
    starts: Longs,
    base_ids: Longs,
    allowed: Bools,
    scratch: Bools,
) -> None:
    """Of the pieces whose first id is allowed, keep those that can be read to their end."""
    for piece in range(len(allowed)):
        ids = base_ids[starts[piece] : starts[piece + 1]]
        if allowed[piece] and len(ids) > 1:
            copies[OWN] = states[OWN]
            allowed[piece] = read_ids(copies, songs, ids, np.bool_(False)) == len(ids)
            if allowed[piece] and copies[OWN].more_count:
                allowed[piece] = _mark_allowed(copies, songs, families, scratch)

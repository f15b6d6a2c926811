"""The grammar as a logits processor for Hugging Face's `generate`, without importing it."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from corpus.arrays import Bools, Longs
from corpus.errors import CorpusError, TokenError
from corpus.tokenizer.vocabulary import PAD_ID


class Follower(Protocol):
    def allowed(self) -> Bools: ...
    def push(self, ids: ArrayLike) -> None: ...


class Source(Protocol):
    """A vocabulary, or a prompt, whose grammar has already read its `ids`."""

    @property
    def grammar(self) -> Any: ...


Row = tuple[int, bytes]  # the number of its source, and its ids


class LogitsProcessor:
    """For `model.generate(..., logits_processor=[it])`: what the grammar bars gets -inf.

    `source` is a `Vocabulary`, a prompt, or a list with a prompt for each row of the batch.
    Rows are padded on the left. `options` go to the source's `grammar`.
    """

    def __init__(self, source: Source | Sequence[Source], **options: Any) -> None:
        self._sources = list(source) if isinstance(source, Sequence) else [source]
        if not (self._sources and all(hasattr(each, "grammar") for each in self._sources)):
            raise CorpusError("give a prompt, a list of them, or `corpus.Vocabulary.load(FOLDER)`")
        self._options = options
        # Beams change places, so a row is known by its ids. None is one that broke a rule.
        self._grammars: dict[Row, Follower | None] = {}

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        batch = np.array(input_ids.tolist(), np.int64)
        if len(batch) % len(self._sources):
            raise CorpusError(f"{len(batch)} rows do not match {len(self._sources)} prompts")
        copies = len(batch) // len(self._sources)  # beams, or sequences to return
        rows = [(place // copies, ids.tobytes()) for place, ids in enumerate(batch)]
        self._advance(dict(zip(rows, batch, strict=True)))
        masks = {row: self._mask(each, scores.shape[1]) for row, each in self._grammars.items()}
        return scores.masked_fill(
            ~scores.new_tensor(np.array([masks[r] for r in rows]), dtype=bool), -np.inf
        )

    def _advance(self, rows: dict[Row, Longs]) -> None:
        parents = {row: (row[0], ids[:-1].tobytes()) for row, ids in rows.items()}
        earlier, self._grammars = self._grammars, {}
        heirs = Counter(parents.values())
        for row, parent in parents.items():
            if parent not in earlier:
                self._grammars[row] = self._begin(self._sources[row[0]], rows[row])
                continue
            heirs[parent] -= 1
            grammar = copy.deepcopy(earlier[parent]) if heirs[parent] else earlier[parent]
            try:
                if grammar:
                    grammar.push(rows[row][-1])
            except TokenError:  # beam search fills its beams with barred ids if too few are allowed
                grammar = None
            self._grammars[row] = grammar

    def _begin(self, source: Source, padded: Longs) -> Follower:
        ids, given = padded[np.maximum.accumulate(padded != PAD_ID)], getattr(source, "ids", [])
        if not np.array_equal(ids[: len(given)], given):
            raise CorpusError("a row does not begin with its prompt's ids; pad rows on the left")
        grammar: Follower = source.grammar(**self._options)
        try:
            grammar.push(ids[len(given) :])
        except TokenError as error:
            hint = "; pad rows on the left" if padded[-1] == PAD_ID else ""
            raise TokenError(f"{error}{hint}") from None
        return grammar

    @staticmethod
    def _mask(grammar: Follower | None, width: int) -> Bools:
        """A model may have more logits than there are ids."""
        mask = np.zeros(width, np.bool_)
        allowed = grammar.allowed() if grammar else np.arange(width) == PAD_ID
        if len(allowed) > width:
            raise CorpusError(f"the model has {width:,} ids, but the export has {len(allowed):,}")
        mask[: len(allowed)] = allowed
        return mask

"""What a prompt must know of the model that will read it."""

from bisect import bisect_right
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from corpus.arrays import Ids, Longs
from corpus.errors import CorpusError
from corpus.export.bpe import Vocabulary


class Audience(NamedTuple):
    vocabulary: Vocabulary
    references: Collection[str]
    expression: bool
    context: int | None
    controls: Longs  # the ids before each window
    given_share: float  # of a task's row, as the model has seen them

    def most(self, spell: Callable[[int], Ids], sizes: range, share: float) -> int:
        """The greatest of some sizes whose ids take this share of the context, else the least."""
        if self.context is None or self.takes(spell(sizes[-1]), share):
            return sizes[-1]
        fitting = bisect_right(sizes, False, key=lambda size: not self.takes(spell(size), share))
        return sizes[max(fitting - 1, 0)]

    def takes(self, ids: Ids, share: float) -> bool:
        return self.context is None or len(self.controls) + len(ids) <= self.context * share

    def finish(self, ids: Ids) -> Longs:
        whole = np.append(self.controls, ids).astype(np.int64)
        if self.context is not None and len(whole) >= self.context:
            raise CorpusError(
                f"the shortest prompt takes {len(whole):,} ids, "
                f"which leaves no room in a context of {self.context:,}"
            )
        return whole

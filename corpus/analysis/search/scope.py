"""Which songs a search looks at, and how many of them it lists."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from corpus.arrays import Longs


class Scope(NamedTuple):
    families: Longs  # by song id; negative for a song that is not searched
    limit: int
    all_versions: bool

    @property
    def song_ids(self) -> list[int]:
        return np.flatnonzero(self.families >= 0).tolist()

    def versions(self, song_id: int) -> int:
        return int(np.count_nonzero(self.families == self.families[song_id]))

    def listed(self, ranked: Iterable[int]) -> list[int]:
        """Those of the songs, the best first, that become hits."""
        return self.leading(ranked, self.limit, self.limit if self.all_versions else 1)

    def leading(self, ranked: Iterable[int], count: int, per_family: int) -> list[int]:
        """The first `count` of the songs, passing over those of a family that has had its share."""
        taken: Counter[int] = Counter()

        def has_room(song_id: int) -> bool:
            family = int(self.families[song_id])
            taken[family] += 1
            return taken[family] <= per_family

        return list(islice(filter(has_room, ranked), count))

"""Dealing groups of songs into train, validation and test. A split is its place in SPLITS."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.arrays import Floats, Ints, Longs
from corpus.errors import CorpusError
from corpus.store.schema import SPLITS

TRAIN = 0
UNASSIGNED = -1
# With this many groups, a split whose share rounds to nothing still gets a song.
_GROUPS_FOR_ALL_SPLITS = 5


class Shares(NamedTuple):
    train: float = 0.9
    validation: float = 0.05
    test: float = 0.05

    @classmethod
    def parse(cls, shares: str | Sequence[float]) -> Shares:
        """From three numbers in any scale, or text such as "80/10/10"."""
        parts = re.split(r"[\s/,:%]+", shares.strip(" %")) if isinstance(shares, str) else shares
        try:
            numbers = [float(part) for part in parts]
        except ValueError:
            numbers = []
        total = sum(numbers)
        if len(numbers) != 3 or not math.isfinite(total) or min(numbers) < 0 or not numbers[TRAIN]:
            raise CorpusError(
                f"cannot read the shares '{shares}'; give those of train, validation and test, "
                "as in 80/10/10, with train above 0"
            )
        return cls(*(number / total for number in numbers))

    def __str__(self) -> str:
        return "/".join(f"{100 * share:.4g}" for share in self)


def held_splits(groups: Ints, stored: Longs) -> Longs:
    """By group: the split that its songs have, train if they have several, or UNASSIGNED."""
    has = np.zeros((groups.max() + 1, len(SPLITS)), np.bool_)
    has[groups[stored != UNASSIGNED], stored[stored != UNASSIGNED]] = True
    splits = np.where(has.any(axis=1), has.argmax(axis=1), UNASSIGNED)
    splits[has.sum(axis=1) > 1] = TRAIN
    return splits


def assign_splits(
    groups: Ints, families: Ints, lengths: Longs, stored: Longs, shares: Shares
) -> Longs:
    """Each song's split. Groups that hold none yet are dealt one."""
    _, firsts, group_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    splits = held_splits(groups, stored)[groups[firsts]]

    # Dealing in this order gives each split its share of every size of family and length of song.
    family_sizes = np.bincount(group_of, np.bincount(families)[families]) / sizes
    mean_lengths = np.bincount(group_of, lengths) / sizes
    order = np.lexsort((firsts, mean_lengths, -sizes, -np.round(family_sizes)))
    new = order[splits[order] == UNASSIGNED]
    held = np.bincount(splits + 1, sizes, minlength=len(SPLITS) + 1)[1:]
    wanted = _wanted(shares, len(groups), len(sizes))
    splits[new] = _deal(sizes[new].tolist(), np.maximum(wanted - held, 0).tolist())
    if len(new) and TRAIN not in splits:
        splits[new[0]] = TRAIN
    assigned: Longs = splits[group_of]
    return assigned


def _wanted(shares: Shares, song_count: int, group_count: int) -> Floats:
    wanted: Floats = np.array(shares) * song_count
    if group_count >= _GROUPS_FOR_ALL_SPLITS:
        wanted = np.maximum(wanted, wanted > 0)
        wanted[TRAIN] -= wanted.sum() - song_count
    return wanted


def _deal(sizes: list[int], needs: list[float]) -> list[int]:
    """Give each group to the split that would otherwise be furthest behind its need."""
    rates = [need / (sum(needs) or 1) for need in needs]
    owed = [0.0] * len(needs)
    dealt = []
    for size in sizes:
        owed = [amount + rate * size for amount, rate in zip(owed, rates, strict=True)]
        dealt.append(split := owed.index(max(owed)))
        owed[split] -= size
    return dealt

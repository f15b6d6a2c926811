"""Open hash tables for kernels. Keys are positive hashes, and 0 marks an empty place."""

import numpy as np

from corpus.arrays import Longs
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros


@subkernel
def table_size(entries: int) -> int:
    size = 16
    while 2 * size < 3 * entries:
        size *= 2
    return size


@allocating
def new_table(entries: int) -> Longs:
    return zeros(table_size(entries), np.int64)


@subkernel
def first_slot(key: int, size: int) -> int:
    return key >> 20 & (size - 1)


@subkernel
def find_slot(table: Longs, key: int) -> int:
    """Where the key is, or else the empty place for it."""
    slot = first_slot(key, len(table))
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot

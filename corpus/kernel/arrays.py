"""Array functions for kernels. They compile in a fraction of the time that NumPy's take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.arrays import Ints, Longs
from corpus.kernel import allocating, subkernel


@subkernel
def fill(array: Any, value: int) -> None:
    flat = array.flat
    for place in range(array.size):
        flat[place] = value


@allocating
def zeros[Scalar: np.generic](shape: int | tuple[int, ...], dtype: type[Scalar]) -> NDArray[Scalar]:
    array = np.empty(shape, dtype)
    fill(array, 0)
    return array


@allocating
def copy_of(values: Ints) -> Ints:
    copy = np.empty(len(values), np.int32)
    for place, value in enumerate(values):
        copy[place] = value
    return copy


@allocating
def stable_order(keys: Any) -> Longs:
    """As NumPy's stable `argsort`. It merges runs, so it is quick where few are out of order."""
    order, merged = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    for place in range(len(keys)):
        order[place] = place
    while _run_end(keys, order, 0) < len(keys):
        _merge_runs(keys, order, merged)
        order, merged = merged, order
    return order


@subkernel
def _run_end(keys: Any, order: Longs, start: int) -> int:
    stop = start + 1
    while stop < len(order) and keys[order[stop - 1]] <= keys[order[stop]]:
        stop += 1
    return min(stop, len(order))


@subkernel
def _merge_runs(keys: Any, order: Longs, merged: Longs) -> None:
    stop = 0
    while stop < len(order):
        left = start = stop
        right = middle = _run_end(keys, order, start)
        stop = _run_end(keys, order, middle)
        for place in range(start, stop):
            is_left = right == stop or (left < middle and keys[order[left]] <= keys[order[right]])
            merged[place] = order[left if is_left else right]
            left, right = left + is_left, right + 1 - is_left
